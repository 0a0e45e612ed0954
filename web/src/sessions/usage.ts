import type { Usage } from "../session/model.ts";

/** Adds up figures. If none is known, neither is their sum. */
export function sum(...figures: (number | undefined)[]): number | undefined {
  const known = figures.filter((figure) => figure !== undefined);
  return known.length > 0 ? known.reduce((a, b) => a + b) : undefined;
}

export const columns = {
  Input: (usage: Usage) => usage.input_tokens,
  Cached: (usage: Usage) => sum(usage.cache_read_tokens, usage.cache_write_tokens),
  Output: (usage: Usage) => usage.output_tokens,
};

export const allTokens = (usages: Usage[]) =>
  sum(...usages.flatMap((usage) => Object.values(columns).map((column) => column(usage))));

/** Words the cost of some usage: "≥" if part of it is unknown, "*" if a subscription covers any. */
export function cost(usages: Usage[]): string | undefined {
  const dollars = sum(...usages.map((usage) => usage.cost_usd));
  if (dollars === undefined) return undefined;
  const partial = usages.some((usage) => usage.cost_usd === undefined);
  const notional = usages.some((usage) => usage.notional && usage.cost_usd !== undefined);
  return `${partial ? "≥ " : ""}$${dollars.toFixed(dollars > 0 && dollars < 0.01 ? 4 : 2)}${notional ? "*" : ""}`;
}
