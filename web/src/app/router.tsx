import type { ComponentProps, MouseEvent } from "react";
import { cell, useCell } from "../ui/cell.ts";

/** It is set by every navigation, also one to the same place. */
export const path = cell(location.pathname);
addEventListener("popstate", () => path.set(location.pathname));

export const usePath = () => useCell(path);

export function navigate(to: string, { replace = to === location.pathname } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", to);
  path.set(location.pathname);
}

export const sessionPath = (id: string) => `/sessions/${encodeURIComponent(id)}`;

export const flowPath = (id: string, step?: string) =>
  `/flows/${encodeURIComponent(id)}${step ? `/${encodeURIComponent(step)}` : ""}`;

/** A flow's session is shown as its graph. */
export const pathOf = ({ id, group }: { id: string; group?: string }) =>
  (group === "flow" ? flowPath : sessionPath)(id);

/** Returns the id or name of the session or flow that a path shows, if it shows one. */
export const sessionOf = (path: string) => decode(/^\/(?:sessions|flows)\/([^/]+)/.exec(path)?.[1]);

export const stepOf = (path: string) => decode(/^\/flows\/[^/]+\/([^/]+)/.exec(path)?.[1]);

function decode(part?: string): string | undefined {
  try {
    return part && decodeURIComponent(part);
  } catch {
    return part;
  }
}

export function Link({ to, ...rest }: ComponentProps<"a"> & { to: string }) {
  function follow(event: MouseEvent<HTMLAnchorElement>) {
    rest.onClick?.(event);
    if (event.defaultPrevented || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(to);
  }
  return <a {...rest} href={to} onClick={follow} />;
}
