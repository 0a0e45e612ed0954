import type { Body } from "#client";

export type TaskRow = { key: number; prompt: string; check: string };
export type EntrantRow = { key: number; harness: string; model: string };

/** The form of a new comparison, as it was typed. */
export interface Draft {
  dir: string;
  tasks: TaskRow[];
  /** Until the person changes them, they are the first harnesses that are ready. */
  entrants?: EntrantRow[];
  permission: "" | "auto" | "readonly";
  allow: string;
  repeat: string;
  parallel: string;
  minutes: string;
  dollars: string;
}

let rows = 0;
export const row = <T>(fields: T) => ({ key: rows++, ...fields });

export const blank: Draft = {
  dir: "",
  tasks: [row({ prompt: "", check: "" })],
  permission: "",
  allow: "",
  repeat: "1",
  parallel: "4",
  minutes: "",
  dollars: "",
};

export function requestOf(draft: Required<Draft>): Body<"post", "/v1/comparisons"> {
  return {
    dir: draft.dir,
    tasks: draft.tasks.map(({ prompt, check }) => ({ prompt, check })),
    entrants: draft.entrants.map(({ harness, model }) => `${harness}:${model}`),
    repeat: Number(draft.repeat),
    parallel: Number(draft.parallel),
    timeout: Number(draft.minutes) * 60,
    ...(draft.permission && { permission: draft.permission }),
    allow: draft.allow.split("\n").flatMap((rule) => rule.trim() || []),
    max_cost_usd: Number(draft.dollars),
  };
}
