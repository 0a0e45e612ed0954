import { useQuery } from "@tanstack/react-query";
import type { Schemas } from "#client";
import { queries, reins } from "../app/api.ts";

export type Comparison = Schemas["Comparison"];
export type Attempt = Schemas["Attempt"];
export type Standing = Schemas["Standing"];
export type Task = Schemas["Task"];

export const comparisonPath = (id: string) => `/compare/${encodeURIComponent(id)}`;

// A comparison may belong to another process, of which the activity stream tells nothing.
const whileRunning = 1000;
const otherwise = 5000;

export function useComparisons() {
  return useQuery({
    queryKey: ["comparisons", "list"],
    async queryFn({ signal }) {
      const all: Comparison[] = [];
      for await (const comparison of reins.list("/v1/comparisons", { signal })) all.push(comparison);
      return all;
    },
    refetchInterval: ({ state }) => (state.data?.some(isRunning) ? whileRunning : otherwise),
  });
}

export function useComparison(id: string) {
  return useQuery({
    queryKey: ["comparisons", "one", id],
    queryFn: ({ signal }) => reins.get("/v1/comparisons/{id}", { path: { id }, signal }),
    refetchInterval: ({ state }) => !state.error && (isRunning(state.data) ? whileRunning : otherwise),
  });
}

export function useAttemptDiff(id: string, number: number) {
  return useQuery({
    queryKey: ["comparisons", "diff", id, number],
    queryFn: ({ signal }) => reins.get("/v1/comparisons/{id}/attempts/{number}/diff", { path: { id, number }, signal }),
    staleTime: Infinity,
  });
}

export const noteComparison = (comparison: Comparison) =>
  queries.setQueryData(["comparisons", "one", comparison.id], comparison);

export const forgetComparison = (id: string) =>
  queries.setQueryData<Comparison[]>(["comparisons", "list"], (all) => all?.filter((other) => other.id !== id));

export const isRunning = (comparison?: Comparison) => comparison?.state === "running";

export const hasChanges = (attempt: Attempt) => (attempt.changes?.files ?? 0) > 0;
