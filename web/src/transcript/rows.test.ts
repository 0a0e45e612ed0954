import { expect, test } from "vitest";
import { fold } from "../session/fold.ts";
import { emptyLog } from "../session/model.ts";
import { type Entry, logOf } from "../session/testlog.ts";
import { rowsOf } from "./rows.ts";

const rows = (...entries: Entry[]) =>
  fold(emptyLog, logOf(["run.started"], ...entries))
    .turns.flatMap(rowsOf)
    .slice(0, -1);
const kinds = (...entries: Entry[]) => rows(...entries).map((row) => row.item.kind);

const tool = { id: "c", kind: "shell", name: "sh" };
const asked: Entry = ["request.opened", { id: "q", kind: "approval", tool }];

test("a call and its approval share a row", () => {
  const [waiting] = rows(["tool.started", tool], asked);
  expect(waiting?.item.kind).toBe("request");
  expect(rows(["tool.started", tool], asked, ["request.resolved", { id: "q", decision: "once" }])).toMatchObject([
    { key: waiting?.key, item: { kind: "tool" }, approval: { resolution: { decision: "once" } } },
  ]);
});

test("no request is hidden", () => {
  expect(kinds(asked)).toEqual(["request"]);
  expect(kinds(["tool.started", tool], asked, ["request.opened", { id: "q2", tool }])).toEqual(["request", "request"]);
  expect(kinds(["tool.started", tool], ["request.opened", { id: "q", tool, agent: "child" }])).toEqual([
    "tool",
    "request",
  ]);
});

test("a call of the hub's is left out only if other events show it", () => {
  const update = { id: "c", kind: "other", name: "plan_update" };
  expect(kinds(["tool.started", update], ["tool.completed", update])).toEqual([]);
  expect(kinds(["tool.started", update], ["tool.failed", update])).toEqual(["tool"]);
  expect(kinds(["tool.started", { ...update, kind: "shell" }])).toEqual(["tool"]);
});

test("a subagent stands for the call that started it", () => {
  const start = { id: "c", kind: "other", name: "agent_start", input: { prompt: "review" } };
  expect(rows(["tool.started", start], ["agent.started", { run: "child", call: "c" }])).toMatchObject([
    { item: { kind: "agent" }, task: "review" },
  ]);
});

test("a switch comes before the prompt that caused it", () => {
  expect(kinds(["message.user", { text: "go" }], ["harness.switched"])).toEqual(["switch", "user"]);
});
