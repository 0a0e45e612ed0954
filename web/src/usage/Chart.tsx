import { type KeyboardEvent, type PointerEvent, useState } from "react";
import { useHarnessTitle } from "../harnesses/queries.ts";
import { Figure } from "./Figure.tsx";
import { amount, ceiling, dayName, type Measure, type Row, word } from "./figures.ts";

/** As many colours as can be told apart. The harnesses beyond share a grey. */
const colours = 7;

interface Props {
  days: string[];
  /** One for each day and harness. */
  rows: Row[];
  /** One for each harness, in the order of the stack. */
  harnesses: Row[];
  measure: Measure;
}

/** A bar for each day, stacked by harness. The legend has the figures of the range, or of the day pointed at. */
export function Chart({ days, rows, harnesses, measure }: Props) {
  const titleOf = useHarnessTitle();
  const [pointed, setPointed] = useState<number>();
  const names = harnesses.map((row) => row.harness);
  const rank = (row: Row) => names.indexOf(row.harness);
  const colour = (row: Row) => Math.min(rank(row), colours);
  const byDay = Map.groupBy(rows, (row) => row.day);
  const stacks = days.map((day) => {
    let top = 0;
    return (byDay.get(day) ?? [])
      .toSorted((a, b) => rank(a) - rank(b))
      .map((row) => {
        const size = amount(row, measure) ?? 0;
        top += size;
        return { row, size, top };
      });
  });
  const most = ceiling(Math.max(...stacks.map((stack) => stack.at(-1)?.top ?? 0)));
  const last = days.length - 1;
  const day = pointed === undefined ? undefined : days[pointed];
  const legend = pointed === undefined ? harnesses : (stacks[pointed] ?? []).map(({ row }) => row);

  const point = (index: number) => setPointed(Math.max(0, Math.min(last, index)));
  function follow({ clientX, currentTarget }: PointerEvent) {
    const { left, width } = currentTarget.getBoundingClientRect();
    point(Math.floor(((clientX - left) / width) * days.length));
  }
  function step(event: KeyboardEvent) {
    const from = pointed ?? last;
    const to = { ArrowLeft: from - 1, ArrowRight: from + 1, Home: 0, End: last }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    point(to);
  }
  const told = (stacks[pointed ?? last] ?? []).map(
    ({ row, size }) =>
      `${titleOf(row.harness ?? "")} ${amount(row, measure) === undefined ? "unknown" : word(size, measure)}`,
  );

  return (
    <div className="chart">
      <div className="chart-scale" aria-hidden="true">
        {[most, most / 2, 0].map((n) => (
          <span key={n}>{n === 0 ? 0 : word(n, measure).replace(/\.00$/, "")}</span>
        ))}
      </div>
      <div
        className="chart-plot"
        role="slider"
        tabIndex={0}
        aria-label={`${measure === "cost" ? "Cost" : "Tokens"} by day`}
        aria-valuemin={0}
        aria-valuemax={last}
        aria-valuenow={pointed ?? last}
        aria-valuetext={`${dayName(day ?? days[last] ?? "")}: ${told.join(", ") || "nothing"}`}
        onPointerDown={follow}
        onPointerMove={follow}
        onPointerLeave={({ pointerType }) => pointerType === "mouse" && setPointed(undefined)}
        onFocus={() => setPointed(pointed ?? last)}
        onBlur={() => setPointed(undefined)}
        onKeyDown={step}
      >
        <svg viewBox={`0 0 ${days.length} 100`} preserveAspectRatio="none" aria-hidden="true">
          {pointed !== undefined && <rect className="chart-pointer" x={pointed} width={1} height={100} />}
          <path d={[0, 50, 100].map((y) => `M0 ${y}H${days.length}`).join("")} />
          {stacks.flatMap((stack, x) =>
            stack.map(({ row, size, top }) => (
              <rect
                key={`${row.day} ${row.harness}`}
                data-series={colour(row)}
                x={x + 0.14}
                width={0.72}
                y={100 - (100 * top) / most}
                height={(100 * size) / most}
              />
            )),
          )}
        </svg>
      </div>
      <div className="chart-days" aria-hidden="true">
        {[0, Math.floor(last / 2), last].map((index) => (
          <span key={index}>{dayName(days[index] ?? "")}</span>
        ))}
      </div>
      <div className="chart-legend">
        <strong>{day ? dayName(day) : `${days.length} days`}</strong>
        {legend.length === 0 && <span className="muted">Nothing was used.</span>}
        <ul aria-label="Legend">
          {legend.map((row) => (
            <li key={row.harness} data-series={colour(row)}>
              {titleOf(row.harness ?? "")}{" "}
              <b>
                <Figure of={row} measure={measure} />
              </b>
            </li>
          ))}
        </ul>
      </div>
    </div>
  );
}
