import type { SessionEvent } from "#client";
import { cutOf, emptyLog, type Item, type ItemOf, type Log, type Turn } from "./model.ts";

/** How much of a running tool's output is kept. The event that ends the call has all of it. */
const liveOutput = 64_000;

/** Returns the log with the events that follow it. Turns and items that they do not touch keep their identity. */
export function fold(log: Log, events: readonly SessionEvent[]): Log {
  const news = events.filter((event) => event.seq > log.last);
  const [first, last] = [news[0], news.at(-1)];
  if (!first || !last) return log;

  const turns = [...log.turns];
  const drafts = new Map<string, Turn>();
  for (const event of news) {
    const key = turnKey(event, turns.at(-1));
    let turn = drafts.get(key);
    if (!turn) {
      // A queued run that is cancelled is logged in the middle of the running one, so this may not be the last.
      const at = event.type === "run.started" ? -1 : turns.findLastIndex((t) => t.key === key);
      const known = turns[at];
      turn = known ? copy(known) : begin(key, event);
      turns[known ? at : turns.length] = turn;
      drafts.set(key, turn);
    }
    turn.rest?.push(event);
    apply(turn, event);
  }
  return { turns, first: log.first || first.seq, last: last.seq };
}

/** Returns the log with the page that comes before it. A turn that the pages split is made one. */
export function foldOlder(log: Log, events: readonly SessionEvent[]): Log {
  const rests = log.turns.flatMap((turn) => turn.rest ?? []).sort((a, b) => a.seq - b.seq);
  const older = fold(emptyLog, [...events, ...rests]);
  const whole = log.turns.filter((turn) => !turn.rest);
  return { turns: [...older.turns, ...whole], first: events[0]?.seq ?? 1, last: log.last };
}

function copy(turn: Turn): Turn {
  return { ...turn, items: [...turn.items], ...(turn.rest && { rest: [...turn.rest] }) };
}

/** Events between runs share a turn, so that late output reads as one text. */
function turnKey(event: SessionEvent, last?: Turn): string {
  return event.run || (last?.run === "" ? last.key : `#${event.seq}`);
}

function begin(key: string, { type, run, source, time }: SessionEvent): Turn {
  const turn = { key, run, harness: source.harness ?? "", model: source.model ?? "", started: time, items: [] };
  return run && type !== "run.started" ? { ...turn, rest: [] } : turn;
}

function apply(turn: Turn, event: SessionEvent) {
  turn.model = event.source.model || turn.model;
  switch (event.type) {
    case "harness.switched":
      // A run that fails over changes harness midway.
      [turn.harness, turn.model, turn.context] = [event.data.to, event.source.model ?? "", undefined];
      break;
    case "progress":
      turn.progress = event.data.text;
      return;
    case "usage.updated":
      turn.usage = event.data;
      return;
    case "context.updated":
      turn.context = { ...turn.context, ...event.data };
      return;
    case "context.compacted":
      turn.context = { ...turn.context, used: event.data.after };
      break;
    case "plan.updated":
      turn.plan = event.data.steps ?? [];
      break;
    case "run.completed":
    case "run.failed":
    case "run.cancelled":
      turn.ending = event;
      turn.usage = event.data.usage ?? turn.usage;
      turn.progress = undefined;
      return;
  }
  if (record(turn, event)) turn.progress = undefined;
}

/** Adds or replaces the item that an event is about, and reports whether there is one. */
function record({ key: prefix, items }: Turn, event: SessionEvent): boolean {
  const keyFor = (kind: Item["kind"], id: string | number) => `${prefix}/${kind}/${id}`;
  const cut = cutOf(event);
  switch (event.type) {
    case "message.user": {
      const { text, attachments = [] } = event.data;
      const steering = items.some((item) => item.kind === "user");
      items.push({ kind: "user", key: keyFor("user", event.seq), text, attachments, steering, time: event.time, cut });
      return true;
    }
    case "message.delta": {
      const key = keyFor("message", event.data.id);
      const [at, open] = latest(items, "message", key);
      items[at] = { kind: "message", key, text: (open?.text ?? "") + event.data.text, streaming: true };
      return true;
    }
    case "message.completed": {
      const key = keyFor("message", event.data.id);
      const [at, open] = latest(items, "message", key);
      // A recap has no deltas, so a message's place is where it ended.
      items.splice(at, 1);
      // The deltas have all of a text that this event only previews.
      const whole = cut && open ? { text: open.text, cut: undefined } : { text: event.data.text, cut };
      items.push({ kind: "message", key, streaming: false, ...whole });
      return true;
    }
    case "thought.delta": {
      const key = keyFor("thought", event.data.id);
      const [at, open] = latest(items, "thought", key);
      const text = (open?.text ?? "") + event.data.text;
      items[at] = { kind: "thought", key, text, from: open?.from ?? event.time, to: event.time };
      return true;
    }
    case "tool.started":
      items.push({
        kind: "tool",
        key: keyFor("tool", event.data.id),
        tool: event.data,
        state: "running",
        startCut: cut,
      });
      return true;
    case "tool.delta":
      return amend(items, "tool", keyFor("tool", event.data.id), ({ tool }) => ({
        tool: { ...tool, output: ((tool.output ?? "") + event.data.output).slice(-liveOutput) },
      }));
    case "tool.completed":
    case "tool.failed":
      return amend(items, "tool", keyFor("tool", event.data.id), ({ tool }) => ({
        tool: { ...event.data, input: tool.input },
        state: event.type === "tool.failed" ? ("failed" as const) : ("completed" as const),
        endCut: cut,
      }));
    case "request.opened":
      items.push({ kind: "request", key: keyFor("request", event.data.id), request: event.data, cut });
      return true;
    case "request.resolved":
      return amend(items, "request", keyFor("request", event.data.id), () => ({ resolution: event.data }));
    case "agent.started":
      items.push({ kind: "agent", key: keyFor("agent", event.data.run), agent: event.data });
      return true;
    case "agent.finished":
      return amend(items, "agent", keyFor("agent", event.data.run), () => ({ end: event.data }));
    case "artifact.created":
      items.push({ kind: "artifact", key: keyFor("artifact", event.seq), file: event.data.file });
      return true;
    case "harness.switched":
      items.push({ kind: "switch", key: keyFor("switch", event.seq), move: event.data });
      return true;
    case "context.compacted":
      items.push({ kind: "compaction", key: keyFor("compaction", event.seq), sizes: event.data });
      return true;
    case "files.changed":
      items.push({ kind: "changes", key: keyFor("changes", event.seq), run: event.run, files: event.data.files, cut });
      return true;
    case "files.restored":
      items.push({ kind: "restore", key: keyFor("restore", event.seq), restore: event.data, cut });
      return true;
    case "notice": {
      const [last, notice] = [items.at(-1), event.data];
      if (last?.kind === "notice" && notice.run && last.notice.run === notice.run && !cut && !last.cut) {
        items[items.length - 1] = { ...last, notice: { ...notice, text: last.notice.text + notice.text } };
      } else {
        items.push({ kind: "notice", key: keyFor("notice", event.seq), notice, cut });
      }
      return true;
    }
    default:
      return false;
  }
}

/** Finds an item of a kind of which only the last can be open. If there is none, the index is that of a new item. */
function latest<K extends Item["kind"]>(items: Item[], kind: K, key: string): [number, ItemOf<K>?] {
  const at = items.findLastIndex((item) => item.kind === kind);
  return items[at]?.key === key ? [at, items[at] as ItemOf<K>] : [items.length];
}

function amend<K extends Item["kind"]>(
  items: Item[],
  kind: K,
  key: string,
  change: (item: ItemOf<K>) => Partial<ItemOf<K>>,
): boolean {
  const at = items.findLastIndex((item) => item.kind === kind && item.key === key);
  const item = items[at];
  if (item) items[at] = { ...item, ...change(item as ItemOf<K>) };
  return item !== undefined;
}
