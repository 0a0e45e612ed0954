import { expect, test } from "vitest";
import { valuesOf } from "./inputs.ts";

test.each([
  ["string", " 007 ", " 007 "],
  ["integer", "12", 12],
  ["number", "0", 0],
  ["boolean", "false", false],
  ["array", "a.go\r\n\r\n b.go\n", ["a.go", "b.go"]],
  ["array", ' [1, "b"]', [1, "b"]],
  ["object", '{"a": null}', { a: null }],
  ["string", "", undefined],
])("a %s typed as %j", (type, text, value) => expect(valuesOf([{ name: "x", type }], { x: text }).x).toEqual(value));

test.each([
  ["integer", "1.5"],
  ["integer", "9007199254740993"],
  ["object", "{a}"],
])("a %s typed as %j is refused by name", (type, text) =>
  expect(() => valuesOf([{ name: "x", type }], { x: text })).toThrow("`x`"),
);
