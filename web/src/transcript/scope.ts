import { useQuery } from "@tanstack/react-query";
import { createContext, use, useState } from "react";
import type { SessionEvent } from "#client";
import { reins } from "../app/api.ts";
import type { Cut, Payload } from "../session/model.ts";

/** What every row of a transcript shares. */
export interface Scope {
  session: string;
  /** The workspace, from which paths are shown. */
  dir: string;
  /** The state of rows, which outlives them when they scroll away. */
  memory: Map<string, unknown>;
  /** Set in the transcript of a subagent. */
  nested?: boolean;
  /** Set where the subagents are the steps of a flow. */
  flow?: boolean;
}

export const ScopeContext = createContext<Scope>({ session: "", dir: "", memory: new Map() });

/** Like useState, but kept under a key for as long as the transcript is shown. */
export function useKept<T>(key: string): [T | undefined, (value: T) => void] {
  const { memory } = use(ScopeContext);
  const [value, setValue] = useState(() => memory.get(key) as T | undefined);
  const keep = (next: T) => {
    memory.set(key, next);
    setValue(next);
  };
  return [value, keep];
}

export interface Whole<T> {
  data: T | undefined;
  /** Set while there is only a preview. */
  partial: boolean;
  loading: boolean;
  error: Error | null;
  load(): void;
}

/** Fetches the whole of a payload that was too large for the log: when asked to, or at once if eager. */
export function useWhole<T extends SessionEvent["type"]>(cut: Cut, eager = false): Whole<Payload<T>> {
  const { session: id } = use(ScopeContext);
  const { data, isFetching, error, refetch } = useQuery({
    queryKey: ["event", id, cut],
    queryFn: ({ signal }) => reins.get("/v1/sessions/{id}/events/{seq}", { path: { id, seq: cut ?? 0 }, signal }),
    enabled: eager && cut !== undefined,
    staleTime: "static",
    structuralSharing: false,
  });
  return {
    data: data?.data as Payload<T> | undefined,
    partial: cut !== undefined && !data,
    loading: isFetching,
    error,
    load: refetch,
  };
}
