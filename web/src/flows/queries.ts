import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import type { Schemas } from "#client";
import { queries, reins, useNode } from "../app/api.ts";
import { useConnection } from "../session/useSession.ts";
import { refresh } from "../sessions/queries.ts";
import { type Flow, isLive } from "./steps.ts";

export type FlowFile = Schemas["FlowFile"];

/** Lists a workspace's flows, anew whenever the person comes back from editing them. */
export function useFlowFiles(dir: string) {
  const node = useNode();
  return useQuery({
    queryKey: ["trust", "flows", dir, node],
    queryFn: async ({ signal }) => (await reins.get("/v1/flows", { query: { dir, node }, signal })).items,
    refetchOnWindowFocus: true,
    refetchInterval: 5000,
  });
}

export function useFlowRuns() {
  return useInfiniteQuery({
    queryKey: ["sessions", "flows"],
    queryFn: ({ pageParam: cursor, signal }) => reins.get("/v1/flow-runs", { query: { limit: 10, cursor }, signal }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next,
    select: ({ pages }) => [...new Map(pages.flatMap((page) => page.items).map((run) => [run.id, run])).values()],
  });
}

const flowKey = (id: string) => ["sessions", "flow", id];

export const refreshFlow = (id: string) => refresh(flowKey(id));

/** Returns a flow, and keeps it up to date. */
export function useFlow(id: string) {
  // A process that is killed logs nothing.
  const query = useQuery({
    queryKey: flowKey(id),
    queryFn: ({ signal }) => reins.get("/v1/flow-runs/{id}", { path: { id }, signal }),
    refetchInterval: ({ state }) => !!state.data && isLive(state.data.state) && 5000,
  });
  const watch = useMemo(() => new Watch(id), [id]);
  useConnection(watch, query.data !== undefined);
  return query;
}

/** How long news gathers before the flow is fetched again. */
const gathering = 200;

/** The server folds a flow's log, so its events only say when to ask again. */
class Watch {
  #connection?: AbortController;
  #timer?: ReturnType<typeof setTimeout>;
  readonly #id: string;

  constructor(id: string) {
    this.#id = id;
  }

  connect() {
    this.disconnect();
    this.#connection = new AbortController();
    // The stream mends itself, unless the flow is gone. Asking again tells of that.
    const { signal } = this.#connection;
    this.#follow(signal).catch(() => signal.aborted || refreshFlow(this.#id));
  }

  disconnect() {
    this.#connection?.abort();
  }

  async #follow(signal: AbortSignal) {
    const after = queries.getQueryData<Flow>(flowKey(this.#id))?.last_seq;
    for await (const _ of reins.events(this.#id, { after, signal })) {
      this.#timer ??= setTimeout(() => {
        this.#timer = undefined;
        refreshFlow(this.#id);
      }, gathering);
    }
  }
}
