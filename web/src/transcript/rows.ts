import { type Item, type ItemOf, isRunning, type Turn } from "../session/model.ts";
import { argumentsOf, isPlumbing } from "./describe.ts";

/** An item, with what its neighbours say of it. */
export interface Row {
  key: string;
  item: Item | { kind: "plan" | "working" | "ending"; turn: Turn };
  /** Of a tool call: the approval that it was given or refused. */
  approval?: ItemOf<"request">;
  /** Of a subagent: what it was asked to do. */
  task?: string;
  /** Of a thought: it may still grow. */
  live?: boolean;
}

const cache = new WeakMap<Turn, Row[]>();

/** Lays a turn out. A call, its approval and the subagent that it starts are one thing to a reader, so share a row. */
export function rowsOf(turn: Turn): Row[] {
  const rows = cache.get(turn) ?? layOut(turn);
  cache.set(turn, rows);
  return rows;
}

function layOut(turn: Turn): Row[] {
  const calls = new Map<string, ItemOf<"tool">>();
  const approvals = new Map<string, ItemOf<"request">>();
  const delegations = new Set<string>();
  for (const item of turn.items) {
    if (item.kind === "tool") calls.set(item.tool.id, item);
    if (item.kind === "agent") delegations.add(item.agent.call);
    if (item.kind === "request" && item.request.tool?.id && !item.request.agent) {
      approvals.set(item.request.tool.id, item);
    }
  }

  const rows: Row[] = [];
  for (const item of turn.items) {
    const { key } = item;
    if (item.kind === "switch" && !item.move.cause) {
      rows.unshift({ key, item }); // it is logged after the prompt, which went to the new harness
    } else if (item.kind === "tool") {
      const approval = approvals.get(item.tool.id);
      const told = delegations.has(item.tool.id) || (isPlumbing(item.tool) && !failedUnseen(item, turn));
      if (approval && !approval.resolution) rows.push({ key, item: approval });
      else if (approval || !told) rows.push({ key, item, approval });
    } else if (item.kind === "request") {
      const call = item.request.tool?.id ?? "";
      if (!calls.has(call) || approvals.get(call) !== item) rows.push({ key, item });
    } else if (item.kind === "agent") {
      const call = calls.get(item.agent.call);
      rows.push({ key, item, task: call && argumentsOf(call.tool, "prompt", "message") });
    } else if (item.kind === "thought") {
      if (/\S/.test(item.text)) rows.push({ key, item, live: isRunning(turn) && item === turn.items.at(-1) });
    } else if (item.kind !== "message" || /\S/.test(item.text)) {
      rows.push({ key, item });
    }
  }
  if (turn.ending && turn.plan?.length) rows.push({ key: `${turn.key}/plan`, item: { kind: "plan", turn } });
  // The divider of a compaction that was asked for says all there is to say of its run.
  const said = turn.ending?.type === "run.completed" && rows.length === 1 && rows[0]?.item.kind === "compaction";
  if (turn.run && !said)
    rows.push({ key: `${turn.key}/end`, item: { kind: turn.ending ? "ending" : "working", turn } });
  return rows;
}

/** A question that is declined or cut short fails its call too, but its own card says so. */
function failedUnseen(call: ItemOf<"tool">, { items }: Turn): boolean {
  return call.state === "failed" && items[items.indexOf(call) + 1]?.kind !== "request";
}

export const isWaiting = ({ item }: Row) => item.kind === "request" && !item.resolution;
