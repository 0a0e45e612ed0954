import { keepPreviousData, QueryClient, queryOptions, useQuery, useSuspenseQuery } from "@tanstack/react-query";
import { Reins, ReinsError } from "#client";
import { cell, storedCell, useCell } from "../ui/cell.ts";

/** The half of a login that other ports of this host, which share its cookie, cannot read. Empty is logged out. */
export const loginKey = storedCell("key", "");

/** The server has refused this key. It is kept, as only the person's logout should end a login. */
export const refusedKey = cell<string | undefined>(undefined);

function takeKey() {
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  if (!key) return;
  loginKey.set(key);
  history.replaceState(null, "", location.pathname);
}
takeKey();
addEventListener("hashchange", takeKey);

export const reins = new Reins({
  headers: () => ({ "Reins-Key": loginKey.get() }),
  async fetch(url, init) {
    const key = loginKey.get();
    const response = await fetch(url, init);
    if (response.status === 401) refusedKey.set(key);
    return response;
  },
});

export async function logOut() {
  await reins.post("/v1/logout");
  loginKey.set("");
}

export const hasCode = (error: unknown, code: ReinsError["code"]) => error instanceof ReinsError && error.code === code;

// The activity stream says when to ask again. The server is local, so the browser's being offline means nothing.
export const queries = new QueryClient({
  defaultOptions: {
    queries: { retry: false, refetchOnWindowFocus: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

export const serverQuery = queryOptions({
  queryKey: ["server"],
  queryFn: ({ signal }) => reins.get("/v1/server", { signal }),
  staleTime: Infinity,
  gcTime: Infinity,
});

export const chosenNode = cell<string | undefined>(undefined);

/**
 * In a cluster, the node whose harnesses and folders are shown. Requests about those name it, as behind a load
 * balancer each would reach another.
 */
export const currentNode = () => chosenNode.get() ?? queries.getQueryData(serverQuery.queryKey)?.node;

export function useNode() {
  useCell(chosenNode);
  return currentNode();
}

/** Describes that node. The app is drawn only once the first is known. */
export function useServer() {
  const first = useSuspenseQuery(serverQuery).data;
  const node = useNode();
  const { data: other } = useQuery({
    queryKey: ["node", node],
    queryFn: ({ signal }) => reins.get("/v1/server", { query: { node }, signal }),
    enabled: node !== first.node,
    placeholderData: keepPreviousData,
    staleTime: Infinity,
  });
  return (node !== first.node && other) || first;
}
