import type { Reply } from "#client";

export type Flow = Reply<"get", "/v1/flow-runs/{id}">;

/** A step, a round or an item, as the server lists them. */
export type Row = Flow["steps"][number];

export type State =
  "pending" | "queued" | "running" | "waiting" | "interrupted" | "completed" | "skipped" | "failed" | "cancelled";

export interface Step extends Omit<Row, "needs"> {
  needs: string[];
  state: State;
  /** A loop's rounds, a for-each's items, or the one pass of any other step that holds steps. */
  passes: Pass[];
}

export interface Pass {
  /** It counts from 1. It is 0 for steps that are not yet in a round or an item, or never will be. */
  number: number;
  label: string;
  state: State;
  steps: Step[];
}

/** Makes a tree of the rows. */
export function treeOf(rows: Row[]): Step[] {
  const held = Map.groupBy(rows, ({ parent = "" }) => parent);
  const plain = (row: Row): Step => ({ ...row, needs: row.needs ?? [], state: row.state as State, passes: [] });

  function stepOf(row: Row): Step {
    const [step, inner = []] = [plain(row), held.get(row.path)];
    const repeated = inner.filter(({ path }) => !path.startsWith(`${row.path}/`));
    if (repeated.length > 0) return { ...step, passes: repeated.map(passOf).sort((a, b) => a.number - b.number) };
    if (inner.length === 0) return step;
    return { ...step, passes: [{ number: 0, label: "", state: step.state, steps: inner.map(stepOf) }] };
  }

  function passOf(row: Row): Pass {
    const [, mark, digits] = /([#[])(\d+)]?$/.exec(row.path) ?? [];
    const number = Number(digits) + (mark === "[" ? 1 : 0);
    const label = mark === "[" ? `Item ${number}${row.label ? `, ${row.label}` : ""}` : `Round ${number}`;
    // The item of a turn or a command is a step itself.
    const steps = held.get(row.path)?.map(stepOf) ?? [{ ...plain(row), id: row.label || row.id, repeats: undefined }];
    return { number, label, state: row.state as State, steps };
  }
  return held.get("")?.map(stepOf) ?? [];
}

/** Returns the steps, and those of every round and item in them. */
export const flatten = (steps: Step[]): Step[] =>
  steps.flatMap((step) => [step, ...step.passes.flatMap((pass) => flatten(pass.steps))]);

export const holds = (steps: Step[], path: string) => flatten(steps).some((step) => step.path === path);

export const isLive = (state: string) => state === "queued" || state === "running" || state === "waiting";

export const isActive = ({ state }: Step) => isLive(state);

/** Returns the pass that says most of how a group is doing. */
export function telling({ passes, repeats }: Step): Pass | undefined {
  const first = (state: State) => passes.find((pass) => pass.state === state);
  const last = passes.findLast(({ state }) => state !== "pending") ?? passes[0];
  return repeats === "loop" ? last : (first("waiting") ?? first("running") ?? first("failed") ?? last);
}
