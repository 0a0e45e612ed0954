import { useQuery } from "@tanstack/react-query";
import { useCallback } from "react";
import type { Reply, Schemas } from "#client";
import { reins, useNode } from "../app/api.ts";
import { storedCell, useCell } from "../ui/cell.ts";
import { sentence } from "../ui/Prose.tsx";

export type Harness = Schemas["Harness"];
export type Sheet = Schemas["FeatureSheet"];
export type Entry = Sheet["features"][number];
export type Feature = Entry["feature"];
export type Model = Reply<"get", "/v1/harnesses/{name}/models">["items"][number];

export const states = {
  ready: { label: "Ready", tone: "success" },
  needs_login: { label: "Needs login", tone: "warning" },
  error: { label: "Error", tone: "danger" },
  not_installed: { label: "Not installed", tone: "neutral" },
} as const;

// Checking every CLI takes seconds, and names should not wait for it.
const titles = storedCell<Record<string, string>>("titles", {});

export function useHarnesses({ staleTime = 5 * 60_000 } = {}) {
  const node = useNode();
  return useQuery({
    queryKey: ["harnesses", "states", node],
    async queryFn() {
      const { items } = await reins.get("/v1/harnesses", { query: { node } });
      // A title is the driver's, so a harness from config goes by the name that the person gave it.
      const harnesses = items.map((harness) => ({
        ...harness,
        title: (harness.name === harness.driver && harness.title) || harness.name,
      }));
      titles.set(Object.fromEntries(harnesses.map(({ name, title }) => [name, title])));
      return harnesses;
    },
    staleTime,
  });
}

export function useHarnessTitle(): (name: string) => string {
  const known = useCell(titles);
  return useCallback((name) => (Object.hasOwn(known, name) && known[name]) || name, [known]);
}

export function useSheets() {
  const node = useNode();
  return useQuery({
    queryKey: ["harnesses", "sheets", node],
    queryFn: async () => (await reins.get("/v1/features", { query: { node } })).items,
    staleTime: Infinity,
  });
}

/** Returns a way to look up a harness's features. Until they are known, it finds none. */
export function useFeatures(name: string): (feature: Feature) => Entry | undefined {
  const node = useNode();
  const { data } = useQuery({
    queryKey: ["harnesses", "sheet", name, node],
    queryFn: () => reins.get("/v1/harnesses/{name}/features", { path: { name }, query: { node } }),
    enabled: name !== "",
    staleTime: Infinity,
  });
  return (feature) => data?.features.find((entry) => entry.feature === feature);
}

/** Returns why a harness lacks a feature, if it does. */
export function lack(entry: Entry | undefined): string | undefined {
  if (entry?.status !== "unsupported" && entry?.status !== "not_applicable") return undefined;
  return sentence(entry.reason ?? "this harness cannot do that");
}

/** Returns how a feature falls short, leaving aside that its evidence may be pending. */
export const limitOf = (entry: Entry) => entry.reason?.replace(/^evidence pending(; )?/, "") || undefined;

/** Asking starts the harness, so it waits until the models are wanted. */
export function useModels(name: string, wanted: boolean) {
  const node = useNode();
  return useQuery({
    queryKey: ["models", name, node],
    queryFn: async () => (await reins.get("/v1/harnesses/{name}/models", { path: { name }, query: { node } })).items,
    enabled: wanted && name !== "",
    staleTime: 30 * 60_000,
    gcTime: Infinity,
  });
}
