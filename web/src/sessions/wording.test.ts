import { expect, test } from "vitest";
import { age, fromHome, projectsOf } from "./projects.ts";
import type { SessionInfo } from "./queries.ts";
import { allTokens, cost } from "./usage.ts";

test.each([
  [[], undefined],
  [[{ input_tokens: 5 }], undefined],
  [[{ cost_usd: 0 }], "$0.00"],
  [[{ cost_usd: 0.0008 }], "$0.0008"],
  [[{ cost_usd: 1, notional: true }, { cost_usd: 0.5 }], "$1.50*"],
  [[{ cost_usd: 1 }, { input_tokens: 5 }], "≥ $1.00"],
])("the cost of %j", (usages, worded) => expect(cost(usages)).toBe(worded));

test("unknown tokens are not zero, and reasoning is not counted twice", () => {
  expect(allTokens([{ cost_usd: 1 }])).toBeUndefined();
  expect(allTokens([{ input_tokens: 1, cache_write_tokens: 2, output_tokens: 4, reasoning_tokens: 3 }])).toBe(7);
});

test("projects keep the order of their sessions, and namesakes are told apart", () => {
  const sessions = ["/a/web", "C:\\src\\api", "/b/web", "/a/web", "/"].map((dir) => ({ dir }) as SessionInfo);
  expect(projectsOf(sessions).map((project) => [project.name, project.sessions.length])).toEqual([
    ["a/web", 2],
    ["api", 1],
    ["b/web", 1],
    ["/", 1],
  ]);
});

test("only the home folder becomes a tilde", () => {
  const dirs = ["/home/al", "/home/al/src", "/home/alice"];
  expect(dirs.map((dir) => fromHome(dir, "/home/al"))).toEqual(["~", "~/src", "/home/alice"]);
  expect(fromHome("/src", "/")).toBe("/src");
});

test("an age is in its largest unit", () => {
  const then = "2026-01-01T00:00:00Z";
  const ages = [-5, 0.9, 59, 60, 1440 * 8].map((minutes) => age(then, Date.parse(then) + minutes * 60_000));
  expect(ages).toEqual(["now", "now", "59m", "1h", "1w"]);
});
