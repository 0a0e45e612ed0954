import { expect, test } from "vitest";
import { dice } from "../session/testlog.ts";
import { type Box, layOut, stepsIn } from "./layout.ts";
import { type Row, telling, treeOf } from "./steps.ts";

const row = (path: string, more: Partial<Row> = {}) =>
  ({ path, id: path, step: path, kind: "command", depth: 0, state: "completed", ...more }) as Row;

const overlap = (a: Box, b: Box) =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

test("steps never overlap, and each lies below those that it needs", () => {
  for (let seed = 1; seed <= 30; seed++) {
    const roll = dice(seed);
    const rows = Array.from({ length: 1 + roll(12) }, (_, at) => {
      const needs = [...new Set(Array.from({ length: at && roll(3) }, () => `s${roll(at)}`))];
      const inner = Array.from({ length: roll(3) }, (_, n) => row(`s${at}/t${n}`, { parent: `s${at}` }));
      return [row(`s${at}`, { needs }), ...inner];
    }).flat();
    const { boxes, edges } = layOut(treeOf(rows), telling);
    for (const box of boxes) {
      expect(
        boxes.filter((other) => overlap(box, other)),
        `seed ${seed}`,
      ).toEqual([box]);
      for (const needed of boxes.filter(({ step }) => box.step.needs.includes(step.id))) {
        expect(needed.y + needed.height, `seed ${seed}`).toBeLessThan(box.y);
      }
    }
    expect(edges.filter(({ line }) => /NaN|undefined/.test(line))).toEqual([]);
  }
});

test("a chain of 100 is one column", () => {
  const rows = Array.from({ length: 100 }, (_, at) => row(`s${at}`, { needs: at ? [`s${at - 1}`] : [] }));
  const { boxes, edges } = layOut(treeOf(rows), telling);
  expect([new Set(boxes.map(({ x }) => x)).size, edges.length]).toEqual([1, 99]);
});

test("a for-each of 200 shows the item that failed, and fits a screen", () => {
  const items = Array.from({ length: 200 }, (_, at) =>
    row(`each[${at}]`, { parent: "each", label: `${at}.go`, state: at === 41 ? "failed" : "completed" }),
  );
  const level = layOut(treeOf([row("each", { repeats: "for_each" }), ...items]), telling);
  expect(stepsIn(level).map(({ id }) => id)).toEqual(["each", "41.go"]);
  expect(Math.max(level.width, level.height)).toBeLessThan(400);
});
