import type { Schemas } from "#client";

export type Spending = Schemas["Spending"];
export type Row = Schemas["UsageRow"];
export type Measure = "tokens" | "cost";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export const tokenKinds = {
  Input: "input_tokens",
  "Cache read": "cache_read_tokens",
  "Cache write": "cache_write_tokens",
  Output: "output_tokens",
} as const;

/** Returns how much of a measure was used, if that is known. */
export function amount(spending: Spending, measure: Measure): number | undefined {
  if (measure === "cost") return spending.cost_usd;
  const known = Object.values(tokenKinds).flatMap((kind) => spending[kind] ?? []);
  return known.length > 0 ? known.reduce((a, b) => a + b) : undefined;
}

export function word(n: number, measure: Measure): string {
  if (measure === "tokens") return compact.format(n);
  const digits = n > 0 && n < 0.01 ? 4 : 2;
  return `$${n.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits })}`;
}

/** Words a figure of a sum: "≥" if some turns are not in it, "*" if a subscription covers any of a cost. */
export function marked(n: number, measure: Measure, of: Spending): string {
  const lacking = measure === "cost" ? of.unpriced_turns : of.uncounted_turns;
  return `${lacking ? "≥\u00a0" : ""}${word(n, measure)}${measure === "cost" && of.notional ? "*" : ""}`;
}

/** Returns the dates of the last `n` days where the browser is, oldest first. */
export function lastDays(n: number, now = new Date()): string[] {
  return Array.from({ length: n }, (_, i) =>
    new Date(Date.UTC(now.getFullYear(), now.getMonth(), now.getDate() - n + 1 + i)).toISOString().slice(0, 10),
  );
}

const dayFormat = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });
export const dayName = (date: string) => dayFormat.format(new Date(date));

/** Returns the top of an axis that holds `most`: a round number whose half is round too. */
export function ceiling(most: number): number {
  if (!(most > 0)) return 1;
  const unit = 10 ** Math.floor(Math.log10(most));
  return unit * ([1, 2, 3, 4, 6, 8].find((step) => step * unit >= most) ?? 10);
}

/** Words a length of time in its two largest units. */
export function roughly(ms: number): string {
  const minutes = Math.max(Math.round(ms / 60_000), 1);
  const hours = Math.floor(minutes / 60);
  const units = hours >= 24 ? { d: Math.floor(hours / 24), h: hours % 24 } : { h: hours, m: minutes % 60 };
  return Object.entries(units)
    .flatMap(([unit, n]) => (n > 0 ? `${n}${unit}` : []))
    .join(" ");
}
