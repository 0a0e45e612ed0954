import type { Schemas } from "#client";
import { useHarnessTitle } from "../harnesses/queries.ts";
import { facts } from "../transcript/format.ts";
import { roughly } from "./figures.ts";

type Quota = Schemas["Quota"];

/** What is left of each subscription, as it was known at the time `now`. */
export function Quotas({ quotas, now }: { quotas: Quota[]; now: number }) {
  if (quotas.length === 0) return null;
  return (
    <section aria-label="Quota">
      <h2 className="page-label">Quota</h2>
      <ul className="quotas">
        {quotas.map((quota) => (
          <Meter key={`${quota.harness} ${quota.window}`} quota={quota} now={now} />
        ))}
      </ul>
    </section>
  );
}

function Meter({ quota: { harness, window, used, resets, expired, updated }, now }: { quota: Quota; now: number }) {
  const name = facts(useHarnessTitle()(harness), window);
  const left = used === undefined ? undefined : Math.round(100 * Math.max(1 - used, 0));
  const age = now - Date.parse(updated);
  return (
    <li
      className="usage-card"
      data-tone={left === undefined || left > 25 ? "accent" : left > 10 ? "warning" : "danger"}
    >
      <div>
        <h3 className="truncate">{name}</h3>
        <span>{expired ? "Has reset" : left === undefined ? "Not reported" : `${left}% left`}</span>
      </div>
      {left !== undefined && <progress aria-label={`Left of ${name}`} max={100} value={left} />}
      <p className="usage-note">
        {facts(
          resets && !expired && `Resets in ${roughly(Date.parse(resets) - now)}`,
          age < 60_000 ? "As of just now" : `As of ${roughly(age)} ago`,
        )}
      </p>
    </li>
  );
}
