import { type InfiniteData, keepPreviousData, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import type { Reply, Schemas } from "#client";
import { queries, reins } from "../app/api.ts";

export type SessionInfo = Schemas["Session"];
export type Settings = SessionInfo["settings"];
type Page = Reply<"get", "/v1/sessions">;

const pageSize = 100;
const listKey = (search: string) => ["sessions", "list", search];
const infoKey = (id: string) => ["sessions", "info", id];

export const titleOf = (session: SessionInfo) => session.name || session.title || "New chat";

/** A blank session has nothing to come back to. A new chat keeps one, to warm its harness in. */
export const isBlank = (session: SessionInfo) => session.last_seq === 0 && session.state === "idle" && !session.name;

/** Lists sessions, the most recently used first. */
export function useSessions(search = "") {
  return useInfiniteQuery({
    queryKey: listKey(search),
    queryFn: ({ pageParam: cursor, signal }) =>
      reins.get("/v1/sessions", { query: { search: search || undefined, limit: pageSize, cursor }, signal }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next,
    placeholderData: keepPreviousData,
    staleTime: search ? 0 : Infinity,
    select: flatten,
  });
}

function flatten({ pages }: InfiniteData<Page>): SessionInfo[] {
  const byId = new Map(pages.flatMap((page) => page.items).map((session) => [session.id, session]));
  return [...byId.values()].sort((a, b) => Date.parse(b.updated) - Date.parse(a.updated));
}

export function useSessionInfo(id: string) {
  return useQuery({
    queryKey: infoKey(id),
    queryFn: ({ signal }) => reins.get("/v1/sessions/{id}", { path: { id }, signal }),
    // The list has it already, so a page opens without a wait.
    placeholderData: () =>
      queries
        .getQueryData<InfiniteData<Page>>(listKey(""))
        ?.pages.flatMap((page) => page.items)
        .find((session) => session.id === id),
  });
}

export const knownSession = (id: string) => queries.getQueryData<SessionInfo>(infoKey(id));

/** Puts the latest word on a session wherever it is shown. */
export function noteSession(session: SessionInfo) {
  queries.setQueryData(infoKey(session.id), session);
  editLists((items) => items.map((other) => (other.id === session.id ? session : other)));
  if (!session.parent && !session.group) {
    queries.setQueryData<InfiniteData<Page>>(listKey(""), (list) => {
      const [first, ...rest] = list?.pages ?? [];
      if (!list || !first || list.pages.some((page) => page.items.some(({ id }) => id === session.id))) return list;
      return { ...list, pages: [{ ...first, items: [session, ...first.items] }, ...rest] };
    });
  }
  askAgainIfAsking(infoKey(session.id));
}

export function noteDeleted(id: string) {
  editLists((items) => items.filter((session) => session.id !== id));
}

function editLists(edit: (items: SessionInfo[]) => SessionInfo[]) {
  queries.setQueriesData<InfiniteData<Page>>(
    { queryKey: ["sessions", "list"] },
    (list) => list && { ...list, pages: list.pages.map((page) => ({ ...page, items: edit(page.items) })) },
  );
  askAgainIfAsking(listKey(""));
}

/** An answer that is on its way may be older than what was just noted, and would replace it. */
function askAgainIfAsking(queryKey: string[]) {
  const asking = queries.getQueryCache().find({ queryKey, fetchStatus: "fetching" });
  const again = () => queries.invalidateQueries({ queryKey }, { cancelRefetch: false });
  asking?.promise?.then(() => setTimeout(again), again);
}

export function refresh(queryKey: string[]) {
  for (const query of queries.getQueryCache().findAll({ queryKey })) askAgainIfAsking(query.queryKey as string[]);
  void queries.invalidateQueries({ queryKey }, { cancelRefetch: false });
}

export const refreshSessions = () => refresh(["sessions"]);
