import { count, facts } from "../transcript/format.ts";
import type { Tone } from "../ui/Badge.tsx";
import type { Pass, State } from "./steps.ts";

export const states: Record<State, { label: string; tone: Tone }> = {
  pending: { label: "Not started", tone: "neutral" },
  queued: { label: "Queued", tone: "neutral" },
  running: { label: "Running", tone: "info" },
  waiting: { label: "Waiting for you", tone: "warning" },
  interrupted: { label: "Interrupted", tone: "warning" },
  completed: { label: "Completed", tone: "success" },
  skipped: { label: "Skipped", tone: "neutral" },
  failed: { label: "Failed", tone: "danger" },
  cancelled: { label: "Cancelled", tone: "neutral" },
};

/** Sums up the items of a for-each. */
export function tally(items: Pass[]): string {
  const having = (state: State) => items.filter((item) => item.state === state).length;
  const [done, failed] = [having("completed"), having("failed")];
  return facts(
    done === items.length ? count(done, "item") : `${done} of ${items.length} done`,
    failed > 0 && `${failed} failed`,
  );
}

/** Writes a command as a shell would take it. */
export const commandLine = (words: string[]) =>
  words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(" ");
