import { useEffect, useRef } from "react";
import { useInbox } from "../inbox/queries.ts";
import { folderName } from "../sessions/projects.ts";
import { type SessionInfo, titleOf } from "../sessions/queries.ts";
import { cell, storedCell, useCell } from "../ui/cell.ts";
import { navigate, pathOf, sessionOf } from "./router.tsx";

const supported = "Notification" in window;
const wanted = storedCell("notify", true);
const permission = cell(supported ? Notification.permission : "denied");

export function useNotifications() {
  const [isWanted, state] = [useCell(wanted), useCell(permission)];
  return {
    on: isWanted && state === "granted",
    /** Whether the person has yet to say. */
    undecided: isWanted && state === "default",
    blocked: state === "denied",
    async set(on: boolean) {
      wanted.set(on);
      if (on) permission.set(await Notification.requestPermission());
    },
  };
}

export function useWaiting(): SessionInfo[] {
  return [...new Map(useInbox().data?.map(({ session }) => [session.id, session])).values()];
}

const pageTitle = cell("");

export function usePageTitle(title: string) {
  useEffect(() => pageTitle.set(title), [title]);
}

/** Marks the tab, and notifies, while a request waits in any session or flow. */
export function Attention() {
  const waiting = useWaiting();
  const title = useCell(pageTitle);
  const { on } = useNotifications();

  useEffect(() => {
    document.title = `${waiting.length > 0 ? `(${waiting.length}) ` : ""}${title ? `${title} · ` : ""}Reins`;
    document
      .querySelector("link[rel=icon]")
      ?.setAttribute("href", waiting.length > 0 ? "/waiting.svg" : "/favicon.svg");
  }, [title, waiting.length]);

  const told = useRef(new Map<string, Notification | undefined>()).current;
  useEffect(() => {
    for (const [id, notification] of told) {
      if (waiting.some((session) => session.id === id)) continue;
      notification?.close();
      told.delete(id);
    }
    for (const session of waiting) {
      const { pathname } = location;
      const inSight = document.hasFocus() && (sessionOf(pathname) === session.id || pathname === "/inbox");
      if (!told.has(session.id)) told.set(session.id, on && !inSight ? notify(session) : undefined);
    }
  });
  return null;
}

function notify(session: SessionInfo): Notification | undefined {
  try {
    // Tabs that give the same tag show one notification between them.
    const notification = new Notification("A request is waiting", {
      body: `${titleOf(session)} · ${folderName(session.dir)}`,
      tag: session.id,
    });
    notification.onclick = () => {
      window.focus();
      navigate(pathOf(session));
    };
    return notification;
  } catch {
    return undefined; // Android lets only a service worker notify
  }
}
