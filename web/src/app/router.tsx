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

/** Returns the id or name of the session that a path shows, if it shows one. */
export function sessionOf(path: string): string | undefined {
  const id = /^\/sessions\/([^/]+)\/?$/.exec(path)?.[1];
  try {
    return id && decodeURIComponent(id);
  } catch {
    return id;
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
