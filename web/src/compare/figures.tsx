import type { ReactNode } from "react";
import type { Schemas } from "#client";
import { DiffStat } from "../transcript/Diff.tsx";
import { count, tokens } from "../transcript/format.ts";
import { Badge } from "../ui/Badge.tsx";
import { Spinner } from "../ui/Spinner.tsx";
import { dollars, seconds, states } from "./words.ts";

export function StateBadge({ state }: { state: keyof typeof states }) {
  return (
    <Badge tone={states[state].tone}>
      {(state === "running" || state === "checking") && <Spinner />}
      {states[state].label}
    </Badge>
  );
}

type Figures = { [K in keyof Schemas["Figures"]]?: Schemas["Figures"][K] | undefined };

const unknown = (
  <span className="muted" role="img" aria-label="Unknown">
    –
  </span>
);

function Size({ size }: { size: Schemas["DiffSize"] }) {
  if (size.files === 0) return "None";
  return (
    <span className="diff-size">
      {count(size.files, "file")} <DiffStat files={[size]} />
    </span>
  );
}

/** The measures of an attempt or an entrant, by heading. What is unknown is not shown as zero. */
export const measures: [string, (of: Figures) => ReactNode][] = [
  ["Time", (of) => (of.seconds === undefined ? unknown : seconds(of.seconds))],
  ["Tokens", (of) => (of.tokens === undefined ? unknown : tokens(of.tokens))],
  ["Cost", (of) => (of.cost_usd === undefined ? unknown : dollars(of.cost_usd, of.notional))],
  ["Diff", (of) => (of.changes === undefined ? unknown : <Size size={of.changes} />)],
];
