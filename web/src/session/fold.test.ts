import { expect, test } from "vitest";
import type { SessionEvent } from "#client";
import { fold, foldOlder } from "./fold.ts";
import { emptyLog } from "./model.ts";
import { summarize } from "./summary.ts";
import { dice, type Entry, logOf } from "./testlog.ts";

const folded = (...entries: Entry[]) => fold(emptyLog, logOf(["run.started"], ...entries));
const itemsOf = (...entries: Entry[]) => folded(...entries).turns.flatMap((turn) => turn.items);

test("a message's text appears once", () => {
  const deltas: Entry[] = ["Hel", "lo"].map((text) => ["message.delta", { id: "m", text }]);
  expect(itemsOf(...deltas)).toMatchObject([{ text: "Hello", streaming: true }]);
  expect(itemsOf(...deltas, ["message.completed", { id: "m", text: "Hello" }])).toMatchObject([
    { text: "Hello", streaming: false },
  ]);
});

test("a preview does not replace text that has streamed", () => {
  const end: Entry = ["message.completed", { id: "m", text: "lo", blob: "b" }];
  expect(itemsOf(["message.delta", { id: "m", text: "long" }], end)).toMatchObject([{ text: "long", cut: undefined }]);
  expect(itemsOf(end)).toMatchObject([{ text: "lo", cut: 2 }]);
});

test("events that were folded before, and types that are unknown, change nothing", () => {
  const events = logOf(["run.started"], ["message.delta", { id: "m", text: "a" }], ["from.the.future", { id: "m" }]);
  const log = fold(emptyLog, events);
  expect(fold(log, events)).toBe(log);
  expect(log.turns).toEqual(fold(emptyLog, events.slice(0, 2)).turns);
  expect(log.last).toBe(3);
});

test("what an event does not touch keeps its identity, and nothing published changes", () => {
  const events = logOf(
    ["run.started", {}, "r0"],
    ["run.completed", {}, "r0"],
    ["run.started"],
    ["message.user", { text: "go" }],
    ["message.delta", { id: "m", text: "a" }],
    ["message.delta", { id: "m", text: "b" }],
  );
  const before = fold(emptyLog, events.slice(0, -1));
  const copy = structuredClone(before);
  const after = fold(before, events);
  expect(before).toEqual(copy);
  expect(after.turns[0]).toBe(before.turns[0]);
  expect(after.turns[1]?.items[0]).toBe(before.turns[1]?.items[0]);
});

test("a call keeps its input, and only the end of its live output", () => {
  const start: Entry = ["tool.started", { id: "c", input: { a: 1 } }];
  const flood: Entry = ["tool.delta", { id: "c", output: `${"x".repeat(100_000)}end` }];
  expect(itemsOf(start, flood)).toMatchObject([{ tool: { output: expect.stringMatching(/^x{63997}end$/) } }]);
  expect(itemsOf(start, flood, ["tool.failed", { id: "c", output: "no", exit_code: 2 }])).toMatchObject([
    { state: "failed", tool: { input: { a: 1 }, output: "no", exit_code: 2 } },
  ]);
});

test("a queued run that is cancelled leaves the running one running", () => {
  const log = folded(
    ["message.user", { text: "first" }],
    ["request.opened", { id: "q" }],
    ["run.started", {}, "r2"],
    ["message.user", { text: "queued" }, "r2"],
    ["run.cancelled", {}, "r2"],
    ["message.user", { text: "steer" }],
  );
  expect(summarize(log)).toMatchObject({ running: { id: "r1" }, requests: [{ id: "q" }] });
  expect(log.turns.map((turn) => turn.items.flatMap((item) => (item.kind === "user" ? item.steering : [])))).toEqual([
    [false, true],
    [false],
  ]);
});

test("the context follows compaction, and is forgotten at a switch", () => {
  const full: Entry[] = [["context.updated", { used: 90, window: 100 }], ["run.completed"], ["run.started", {}, "r2"]];
  const contextAfter = (entry: Entry) => summarize(folded(...full, entry)).context;
  expect(contextAfter(["context.compacted", { after: 10 }, "r2"])).toEqual({ used: 10, window: 100 });
  expect(contextAfter(["harness.switched", { from: "h", to: "i" }, "r2"])).toBeUndefined();
});

test("late output reads as one text", () => {
  const late = (text: string): Entry => ["notice", { topic: "late_output", text, run: "r1" }, ""];
  expect(itemsOf(["run.completed"], late("one "), late("two"))).toMatchObject([{ notice: { text: "one two" } }]);
});

/** Makes a run of strands, such as a call from start to end, that interleave as they may in a real one. */
function randomRun(roll: (below: number) => number, run: string): Entry[] {
  const pieces = () => Array.from({ length: 1 + roll(3) }, () => `w${roll(100)} `);
  const speech = Array.from({ length: roll(4) }, (_, i): Entry[] => {
    const [id, texts] = [`m${i}`, pieces()];
    if (roll(3) === 0) return texts.map((text) => ["thought.delta", { id, text }]);
    return [
      ...texts.map((text): Entry => ["message.delta", { id, text }]),
      ["message.completed", { id, text: texts.join("") }],
    ];
  });
  const others: ((id: string) => Entry[])[] = [
    (id) => [
      ["tool.started", { id, input: { id } }],
      ...pieces().map((output): Entry => ["tool.delta", { id, output }]),
      [roll(2) ? "tool.completed" : "tool.failed", roll(2) ? { id, output: "all" } : { id }],
    ],
    (id) => [
      ["request.opened", { id }],
      ["request.resolved", { id, decision: "once" }],
    ],
    (id) => [
      ["agent.started", { run: id }],
      ["agent.finished", { run: id }],
    ],
    (id) => [
      ["run.started", {}, id],
      ["message.user", { text: id }, id],
      ["run.cancelled", {}, id],
    ],
    (text) => [["message.user", { text }]],
    (text) => [["notice", { text }, roll(2) ? "" : run]],
    (text) => [["notice", { text, run: "earlier" }]],
    (text) => [
      ["progress", { text }],
      ["plan.updated", { steps: [{ text }] }],
    ],
    () => [
      ["context.updated", { used: roll(99), window: 99 }],
      ["context.compacted", { after: 1 }],
    ],
    () => [["native"], ["unknown"], ["usage.updated", { output_tokens: roll(9) }]],
  ];
  const strands = [speech.flat(), ...others.flatMap((make, i) => (roll(3) ? [] : [make(`${run}.${i}`)]))];
  const entries: Entry[] = [["run.started"], ["message.user", { text: run }]];
  while (strands.some((strand) => strand.length > 0))
    entries.push(...(strands[roll(strands.length)]?.splice(0, 1) ?? []));
  entries.push([roll(2) ? "run.completed" : "run.failed"]);
  return entries.map(([type, data, own = run]) => [type, data, own]);
}

test("any split into a recap, older pages and a stream gives the same log", () => {
  for (let seed = 1; seed <= 300; seed++) {
    const roll = dice(seed);
    const whole = logOf(...Array.from({ length: 1 + roll(8) }, (_, i) => randomRun(roll, `r${i}`)).flat());
    const events = whole.slice(0, whole.length - roll(3));
    const opened = 1 + roll(events.length);

    const known = events.slice(0, opened);
    const ended = new Set(known.filter((e) => /^run\.(completed|failed)/.test(e.type)).map((e) => e.run));
    const repeated = (e: SessionEvent) => ended.has(e.run) && /^(message\.delta|tool\.delta|native)$/.test(e.type);
    const pages: SessionEvent[][] = [[]];
    for (const e of known.filter((e) => !repeated(e))) {
      if (e.seq > 1 && e.type === "run.started" && !e.run.includes(".") && roll(2)) pages.push([]);
      else if (e.seq > 1 && ended.has(e.run) && !roll(9)) pages.push([]);
      pages.at(-1)?.push(e);
    }

    let log = fold(emptyLog, pages.pop() ?? []);
    while (pages.length > 0 || log.last < events.length) {
      const page = roll(2) ? pages.pop() : undefined;
      log = page ? foldOlder(log, page) : fold(log, events.slice(log.last, log.last + 1 + roll(6)));
    }
    expect(log, `seed ${seed}`).toEqual(fold(emptyLog, events));
  }
});
