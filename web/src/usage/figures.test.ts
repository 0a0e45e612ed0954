import { expect, test } from "vitest";
import { amount, ceiling, lastDays, marked } from "./figures.ts";

test("what is unknown has no amount, and a sum that lacks some is marked", () => {
  expect(amount({ turns: 1 }, "tokens")).toBe(undefined);
  expect(amount({ turns: 1, input_tokens: 5 }, "cost")).toBe(undefined);
  expect(amount({ turns: 1, cache_read_tokens: 5, output_tokens: 2, reasoning_tokens: 1 }, "tokens")).toBe(7);
  const sum = { turns: 2, unpriced_turns: 1, notional: true };
  expect(marked(1234.5, "cost", sum)).toBe("≥\u00a0$1,234.50*");
  expect(marked(1234, "tokens", sum)).toBe("1.2K");
});

test("days are those of the calendar", () => {
  expect(lastDays(3, new Date(2028, 2, 1, 23, 59))).toEqual(["2028-02-28", "2028-02-29", "2028-03-01"]);
});

test("an axis ends at a round number that holds the most", () => {
  expect([0, 1, 160, 4100, 999].map(ceiling)).toEqual([1, 1, 200, 6000, 1000]);
});
