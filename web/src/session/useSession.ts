import { useEffect, useMemo, useSyncExternalStore } from "react";
import { sessionSource, subagentSource } from "./sources.ts";
import { SessionStore, type State } from "./store.ts";
import { type Summary, summarize } from "./summary.ts";

export interface Session extends State, Summary {
  id: string;
  loadOlder(): void;
  reconnect(): void;
}

/** Returns a session's conversation, and keeps it up to date. */
export function useSession(id: string): Session {
  const store = useMemo(() => new SessionStore(sessionSource(id)), [id]);
  const state = useSyncExternalStore(store.subscribe, store.state);
  useConnection(store, true);
  return useMemo(
    () => ({ id, ...state, ...summarize(state.log), loadOlder: store.loadOlder, reconnect: store.connect }),
    [id, state, store],
  );
}

/** Returns one run of a subagent's, and keeps it up to date until it ends. */
export function useSubagentRun(session: string, run: string) {
  const store = useMemo(() => new SessionStore(subagentSource(session)), [session]);
  const { log, status, error, olderError } = useSyncExternalStore(store.subscribe, store.state);
  const turn = log.turns.find((t) => t.run === run);
  useConnection(store, !turn?.ending);
  useEffect(() => {
    if (!turn && log.first > 1) store.loadOlder();
  }, [store, turn, log.first]);
  return { turn, status, error: error ?? olderError };
}

/** A browser has six connections to a host, so a hidden tab gives its own up, and catches up when it is shown. */
export function useConnection(store: { connect(): void; disconnect(): void }, wanted: boolean) {
  useEffect(() => {
    if (!wanted) return;
    const update = () => (document.hidden ? store.disconnect() : store.connect());
    update();
    document.addEventListener("visibilitychange", update);
    return () => {
      document.removeEventListener("visibilitychange", update);
      store.disconnect();
    };
  }, [store, wanted]);
}
