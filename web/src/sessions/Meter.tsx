import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { reins } from "../app/api.ts";
import { lack, useFeatures, useHarnessTitle } from "../harnesses/queries.ts";
import type { Usage } from "../session/model.ts";
import type { Session } from "../session/useSession.ts";
import { facts, tokens } from "../transcript/format.ts";
import { Button } from "../ui/Button.tsx";
import { Failure } from "../ui/Failure.tsx";
import { Popover, PopoverClose, Unavailable } from "../ui/Popover.tsx";
import { allTokens, columns, cost, sum } from "./usage.ts";

/** How full the context is, and what the session has used. */
export function Meter({ session, harness, onCompact }: { session: Session; harness: string; onCompact: () => void }) {
  const { id, runsSeen, log } = session;
  const feature = useFeatures(harness);
  const { data, error } = useQuery({
    queryKey: ["sessions", "usage", id, Math.floor(runsSeen / 2)],
    queryFn: ({ signal }) => reins.get("/v1/sessions/{id}/usage", { path: { id }, signal }),
    placeholderData: keepPreviousData,
    enabled: session.status !== "loading",
  });
  const usages = Object.values(data?.harnesses ?? {});
  const total = allTokens(usages);

  // The figure is that of the harness that ran last, and says nothing of one that has only been chosen.
  const measured = log.turns.findLast(({ run }) => run)?.harness === harness;
  const { used, window } = (measured && session.context) || {};
  const percent = used !== undefined && window ? Math.min(100, Math.round((100 * used) / window)) : undefined;
  const tone = percent === undefined || percent < 75 ? "accent" : percent < 90 ? "warning" : "danger";
  const share = percent === undefined ? undefined : `${percent === 0 && used ? "<1" : percent}%`;
  const noCompaction = lack(feature("compaction")) ?? (log.last === 0 ? "There is nothing to compact yet." : undefined);

  const trigger = (
    <Button variant="ghost" size="small" className="picker meter" data-tone={tone}>
      <span className={share || total ? "sr-only" : undefined}>Context and usage </span>
      <span className={share && "wide-only"}>
        {facts(total !== undefined && `${tokens(total)} tokens`, cost(usages))}
      </span>
      {share && (
        <svg viewBox="0 0 16 16" aria-hidden="true">
          <circle cx={8} cy={8} r={6} />
          <circle cx={8} cy={8} r={6} pathLength={100} strokeDasharray={`${percent} 100`} />
        </svg>
      )}
      {share}
    </Button>
  );
  const compact = <Button size="small">Compact</Button>;
  return (
    <Popover trigger={trigger} label="Context and usage" align="end">
      <div className="usage" data-tone={tone}>
        <div className="usage-line">
          <h2>Context</h2>
          {used !== undefined && (
            <span>{facts(`${tokens(used)}${window ? ` of ${tokens(window)}` : ""} tokens`, share)}</span>
          )}
        </div>
        {percent !== undefined && <progress aria-label="Context used" max={100} value={percent} />}
        <div className="usage-line">
          <p className="muted">
            {used === undefined
              ? (lack(feature("context_window")) ?? "Known after the next answer.")
              : "Compacting shortens what the harness remembers. The log stays whole."}
          </p>
          {noCompaction ? (
            <Unavailable reason={noCompaction}>{compact}</Unavailable>
          ) : (
            <PopoverClose render={compact} onClick={onCompact} />
          )}
        </div>
        <hr />
        <Failure error={error} />
        {data && <UsageTable harnesses={data.harnesses} />}
      </div>
    </Popover>
  );
}

function UsageTable({ harnesses }: { harnesses: Record<string, Usage> }) {
  const titleOf = useHarnessTitle();
  const usages = Object.values(harnesses);
  if (usages.length === 0) return <p className="muted">Tokens and cost are counted when a run ends.</p>;
  const unknown = usages.some((usage) =>
    [usage.cost_usd, ...Object.values(columns).map((of) => of(usage))].includes(undefined),
  );
  return (
    <>
      <table aria-label="Tokens and cost">
        <thead>
          <tr>
            {["Harness", ...Object.keys(columns), "Cost"].map((name) => (
              <th key={name} scope="col">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {Object.entries(harnesses).map(([name, usage]) => (
            <UsageRow key={name} label={titleOf(name)} usages={[usage]} />
          ))}
        </tbody>
        {usages.length > 1 && (
          <tfoot>
            <UsageRow label="Total" usages={usages} />
          </tfoot>
        )}
      </table>
      {unknown && <p className="muted">A dash is a figure that the harness does not report.</p>}
      {usages.some((usage) => usage.notional) && <p className="muted">* Notional: a subscription covers it.</p>}
    </>
  );
}

function UsageRow({ label, usages }: { label: string; usages: Usage[] }) {
  const unknown = (
    <span role="img" aria-label="unknown">
      –
    </span>
  );
  return (
    <tr>
      <th scope="row">{label}</th>
      {Object.entries(columns).map(([name, of]) => {
        const figure = sum(...usages.map(of));
        return <td key={name}>{figure === undefined ? unknown : tokens(figure)}</td>;
      })}
      <td>{cost(usages) ?? unknown}</td>
    </tr>
  );
}
