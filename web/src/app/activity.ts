import type { Schemas } from "#client";
import { noteWaiting } from "../inbox/queries.ts";
import { noteDeleted, noteSession, refresh, refreshSessions } from "../sessions/queries.ts";
import { cell } from "../ui/cell.ts";
import { queries, reins } from "./api.ts";

type News = Schemas["Activity"] | { type: "lost" };

export const connected = cell(true);

function apply(news: News) {
  switch (news.type) {
    case "session.changed":
      noteWaiting(news.session.id, news.session.state === "waiting");
      if (news.session.group === "flow") refresh(["sessions", "flows"]);
      return noteSession(news.session);
    case "session.deleted":
      noteWaiting(news.id, false);
      refresh(["sessions", "flows"]);
      return noteDeleted(news.id);
    case "lost":
      return connected.set(false);
    case "ready":
      refreshSessions();
      // It may be another server that has come back, and whatever was asked meanwhile has failed.
      if (!connected.get()) void queries.invalidateQueries({ predicate: ({ queryKey }) => queryKey[0] !== "sessions" });
      return connected.set(true);
  }
}

async function listen(signal: AbortSignal, tell: (news: News) => void) {
  const onState = (state: string) => state === "reconnecting" && tell({ type: "lost" });
  while (!signal.aborted) {
    try {
      for await (const news of reins.activity({ signal, onState })) tell(news);
    } catch {
      tell({ type: "lost" });
      await new Promise((resolve) => setTimeout(resolve, 5000));
    }
  }
}

/**
 * Keeps the sessions up to date until the signal aborts. A browser has six connections to a host, so one tab listens
 * for all. The tab that was shown last takes over, as a hidden one may be frozen.
 */
export function watchActivity(signal: AbortSignal) {
  // A page from another machine, without TLS, has no locks.
  if (!navigator.locks) return void listen(signal, apply);

  const name = "reins.activity";
  const tabs = new BroadcastChannel(name);
  tabs.onmessage = ({ data }) => apply(data);
  signal.addEventListener("abort", () => tabs.close());
  function tell(news: News) {
    if (signal.aborted) return;
    apply(news);
    tabs.postMessage(news);
  }

  let bid: AbortController | undefined;
  let leading = false;
  async function contend(steal: boolean) {
    bid?.abort();
    const mine = new AbortController();
    bid = mine;
    const until = AbortSignal.any([signal, mine.signal]);
    try {
      await navigator.locks.request(name, steal ? { steal } : { signal: until }, () => {
        leading = !until.aborted;
        return listen(until, tell);
      });
    } catch {
      if (until.aborted) return;
      leading = false;
      void contend(false); // another tab took over
    }
  }
  void contend(!document.hidden);
  document.addEventListener("visibilitychange", () => document.hidden || leading || contend(true), { signal });
}
