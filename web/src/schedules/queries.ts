import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { Schemas } from "#client";
import { queries, reins } from "../app/api.ts";

export type Schedule = Schemas["Schedule"];
export type Firing = Schemas["Firing"];
export type Timing = Schemas["ScheduleTiming"];

export const schedulePath = (id: string) => `/schedules/${encodeURIComponent(id)}`;

// The activity stream tells nothing of schedules, which any process can change.
const refetchInterval = 2000;

export function useSchedules() {
  return useQuery({
    queryKey: ["schedules", "list"],
    queryFn: async ({ signal }) => (await reins.get("/v1/schedules", { signal })).items,
    refetchInterval,
  });
}

export function useSchedule(id: string) {
  return useQuery({
    queryKey: ["schedules", "one", id],
    queryFn: ({ signal }) => reins.get("/v1/schedules/{id}", { path: { id }, signal }),
    refetchInterval: ({ state }) => !state.error && refetchInterval,
  });
}

export function usePreview(body: Timing) {
  return useQuery({
    queryKey: ["schedule-preview", body],
    queryFn: ({ signal }) => reins.post("/v1/schedule-previews", { body, signal }),
    enabled: Boolean(body.cron || body.at),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
}

export const refreshSchedules = (...only: string[]) => queries.invalidateQueries({ queryKey: ["schedules", ...only] });
