import { count } from "../transcript/format.ts";
import type { Tone } from "../ui/Badge.tsx";
import type { Attempt, Comparison } from "./queries.ts";

export const states: Record<Attempt["state"] | Comparison["state"], { label: string; tone: Tone }> = {
  queued: { label: "Queued", tone: "neutral" },
  running: { label: "Running", tone: "info" },
  checking: { label: "Checking", tone: "info" },
  finished: { label: "Finished", tone: "neutral" },
  passed: { label: "Passed", tone: "success" },
  failed: { label: "Failed the check", tone: "danger" },
  broken: { label: "Broken", tone: "danger" },
  cancelled: { label: "Cancelled", tone: "warning" },
  interrupted: { label: "Interrupted", tone: "warning" },
};

export const titleOf = ({ tasks }: Comparison) =>
  tasks.length > 1 ? count(tasks.length, "task") : (tasks[0]?.prompt.trim().split("\n", 1)[0]?.slice(0, 200) ?? "");

export function seconds(n: number): string {
  const whole = Math.round(n);
  return n < 60 ? `${n.toFixed(1)}s` : `${Math.floor(whole / 60)}m ${whole % 60}s`;
}

/** Small costs are told apart, as they may decide a rank. */
export const dollars = (usd: number, notional = false) =>
  `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}${notional ? "*" : ""}`;
