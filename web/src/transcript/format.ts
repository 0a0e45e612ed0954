import type { Usage } from "../session/model.ts";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export const count = (n: number, noun: string) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export const tokens = (n: number) => compact.format(n);

export function bytes(n: number): string {
  const [unit, size] = n < 1e3 ? ["B", 1] : n < 1e6 ? ["kB", 1e3] : ["MB", 1e6];
  return `${Number((n / size).toFixed(1))} ${unit}`;
}

/** Words the time between two moments, or returns "" if it is under a second. */
export function duration(from: string, to: string | number): string {
  const s = Math.floor((new Date(to).getTime() - Date.parse(from)) / 1000);
  if (!(s >= 1)) return "";
  if (s < 60) return `${s}s`;
  return s < 3600 ? `${Math.floor(s / 60)}m ${s % 60}s` : `${Math.floor(s / 3600)}h ${Math.floor(s / 60) % 60}m`;
}

export function spent(usage: Usage = {}): string {
  const { input_tokens = 0, cache_read_tokens = 0, cache_write_tokens = 0, output_tokens = 0 } = usage;
  const total = input_tokens + cache_read_tokens + cache_write_tokens + output_tokens;
  return total ? `${tokens(total)} tokens` : "";
}

/** Joins the facts that are known. */
export const facts = (...all: (string | false | undefined)[]) => all.filter(Boolean).join(" · ");

/** Shortens a path that lies inside the workspace. */
export function relative(path: string, dir: string): string {
  const inside = dir !== "" && path.startsWith(dir) && /^[/\\]./.test(path.slice(dir.length));
  return inside ? path.slice(dir.length + 1) : path;
}
