import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChartColumn } from "lucide-react";
import { useId, useState } from "react";
import { currentNode, reins } from "../app/api.ts";
import { Header } from "../app/Frame.tsx";
import { Link } from "../app/router.tsx";
import { count } from "../transcript/format.ts";
import { Empty } from "../ui/Empty.tsx";
import { Failure } from "../ui/Failure.tsx";
import { Spinner } from "../ui/Spinner.tsx";
import { Breakdown, type Key, keys } from "./Breakdown.tsx";
import { Chart } from "./Chart.tsx";
import { Figure } from "./Figure.tsx";
import { lastDays, type Measure, type Spending, word } from "./figures.ts";
import { Quotas } from "./Quotas.tsx";
import "../styles/page.css";
import "./usage.css";

const ranges = { 7: "7 days", 30: "30 days", 90: "90 days", 365: "Year" };
const measures = { tokens: "Tokens", cost: "Cost" };
const mostRows = 50;

// Runs of other processes add to the figures as they go.
const live = { refetchInterval: 30_000, refetchOnWindowFocus: true, placeholderData: keepPreviousData };

/** Asks for all that the page shows at once, so that its parts always belong to one range. */
async function survey(length: number, by: Key, signal: AbortSignal) {
  const days = lastDays(length);
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const ask = (by: Key[], limit = 0) => reins.get("/v1/usage", { query: { by, since: days[0], zone, limit }, signal });
  const byHarness = ask(["harness"]);
  const [daily, harnesses, table, quotas] = await Promise.all([
    ask(["day", "harness"]),
    byHarness,
    by === "harness" ? byHarness : ask([by], by === "day" ? 0 : mostRows),
    reins.get("/v1/quota", { query: { node: currentNode() }, signal }),
  ]);
  return { days, by, daily, harnesses, table, quotas: quotas.items };
}

export default function UsagePage() {
  const [range, setRange] = useState("30");
  const [measure, setMeasure] = useState<Measure>("tokens");
  const [by, setBy] = useState<Key>("harness");
  const { data, error, refetch, isPending, dataUpdatedAt } = useQuery({
    queryKey: ["usage", range, by],
    queryFn: ({ signal }) => survey(Number(range), by, signal),
    ...live,
  });

  return (
    <>
      <Header title="Usage" />
      <div className="page usage-page">
        <div className="usage-controls">
          <Choice label="Range" options={ranges} value={range} onChange={setRange} />
          <Choice label="Measure" options={measures} value={measure} onChange={setMeasure} />
        </div>
        <Failure error={error} retry={refetch} />
        {isPending && (
          <p className="page-loading" role="status">
            <Spinner />
            Adding up…
          </p>
        )}
        {data?.daily.total.turns === 0 && (
          <Empty icon={ChartColumn} title={`No usage in the last ${data.days.length} days`}>
            <p>Tokens and cost are counted here as agents work, whether in this chat or in a terminal.</p>
            <Link to="/" className="button" data-variant="secondary">
              Start a new chat
            </Link>
          </Empty>
        )}
        {data && data.daily.total.turns > 0 && (
          <section className="usage-card" aria-label="Overview">
            <Totals total={data.daily.total} />
            <Chart
              key={data.days.length}
              days={data.days}
              rows={data.daily.rows}
              harnesses={data.harnesses.rows}
              measure={measure}
            />
            <Caveats total={data.daily.total} />
          </section>
        )}
        {data && <Quotas quotas={data.quotas} now={dataUpdatedAt || Date.now()} />}
        {data && data.table.total.turns > 0 && (
          <section className="usage-section" aria-label="Breakdown">
            <div className="usage-controls">
              <h2 className="page-label">Breakdown</h2>
              <Choice label="Break down by" options={keys} value={by} onChange={setBy} />
            </div>
            <Breakdown by={data.by} {...data.table} />
          </section>
        )}
      </div>
    </>
  );
}

function Totals({ total }: { total: Spending }) {
  return (
    <dl className="usage-totals">
      {(["tokens", "cost"] as const).map((measure) => (
        <div key={measure}>
          <dt>{measures[measure]}</dt>
          <dd>
            <Figure of={total} measure={measure} />
          </dd>
        </div>
      ))}
      <div>
        <dt>Turns</dt>
        <dd>{total.turns.toLocaleString("en")}</dd>
      </div>
    </dl>
  );
}

function Caveats({ total: { turns, unpriced_turns, uncounted_turns, notional_usd } }: { total: Spending }) {
  const lacking = (what: string, n = 0) =>
    n > 0 && `No ${what} reported for ${n.toLocaleString("en")} of ${count(turns, "turn")}.`;
  const caveats = [
    lacking("cost was", unpriced_turns),
    lacking("tokens were", uncounted_turns),
    notional_usd && `* Of the cost, ${word(notional_usd, "cost")} is notional: a subscription covers it.`,
  ].filter(Boolean);
  return caveats.length > 0 && <p className="usage-note">{caveats.join(" ")}</p>;
}

interface ChoiceProps<T extends string> {
  label: string;
  options: Record<T, string>;
  value: T;
  onChange: (value: T) => void;
}

function Choice<T extends string>({ label, options, value, onChange }: ChoiceProps<T>) {
  const name = useId();
  return (
    <div className="usage-choice" role="radiogroup" aria-label={label}>
      {(Object.keys(options) as T[]).map((option) => (
        <label key={option}>
          <input type="radio" name={name} checked={option === value} onChange={() => onChange(option)} />
          {options[option]}
        </label>
      ))}
    </div>
  );
}
