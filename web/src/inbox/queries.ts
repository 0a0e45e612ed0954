import { useQuery } from "@tanstack/react-query";
import type { Schemas } from "#client";
import { queries, reins } from "../app/api.ts";
import { refresh } from "../sessions/queries.ts";

export type Waiting = Schemas["InboxItem"];

const queryKey = ["sessions", "inbox"];

/** Lists the open requests of all sessions and flows. */
export function useInbox() {
  return useQuery({
    queryKey,
    queryFn: async ({ signal }) => (await reins.get("/v1/inbox", { signal })).items,
    staleTime: Infinity,
  });
}

/** Hears that a session has changed, and asks again if the inbox may have. */
export function noteWaiting(id: string, waits: boolean) {
  const known = queries.getQueryState<Waiting[]>(queryKey);
  if (waits || known?.fetchStatus === "fetching" || known?.data?.some(({ session }) => session.id === id)) {
    refresh(queryKey);
  }
}
