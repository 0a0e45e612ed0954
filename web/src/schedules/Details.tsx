import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { hasCode } from "../app/api.ts";
import { Header } from "../app/Frame.tsx";
import { flowPath, Link, sessionPath } from "../app/router.tsx";
import { reveal } from "../markdown/text.ts";
import { facts } from "../transcript/format.ts";
import { Empty } from "../ui/Empty.tsx";
import { Failure } from "../ui/Failure.tsx";
import { Actions } from "./Actions.tsx";
import { Moment, Next, Outcome } from "./figures.tsx";
import { type Schedule, useSchedule } from "./queries.ts";

export function Details({ id }: { id: string }) {
  const { data, error, refetch } = useSchedule(id);
  if (hasCode(error, "not_found")) {
    return (
      <>
        <Header title="Not found" />
        <Empty icon={SearchX} title="There is no such schedule">
          <Link to="/schedules" className="button" data-variant="secondary">
            See all schedules
          </Link>
        </Empty>
      </>
    );
  }
  return (
    <>
      <Header title={data?.name ?? "Schedule"} actions={data && <Actions schedule={data} />} />
      <div className="page">
        <Failure error={error} retry={refetch} />
        {data && <Definition schedule={data} />}
        {data && <History schedule={data} />}
      </div>
    </>
  );
}

function Definition({ schedule: s }: { schedule: Schedule }) {
  const { harness, model, expert, team, permission, allow, deny, add_dirs, trust, max_cost_usd } = s.settings;
  const rows: Record<string, ReactNode> = {
    When: (
      <>
        {facts(s.cron ?? "Once", s.zone)} · <Next schedule={s} />
      </>
    ),
    Prompt: s.prompt && reveal(s.prompt),
    Flow: s.flow,
    Inputs: s.inputs && reveal(JSON.stringify(s.inputs, null, 2)),
    "Run by": facts(expert && `the expert ${expert}`, team && `the team ${team}`, harness, model),
    Folder: facts(s.dir, s.worktree && "in a new worktree each time", ...(add_dirs ?? [])),
    "Node labels": s.labels?.join(", "),
    Permission: facts(permission, trust && "trusts the project"),
    Allowed: allow?.join("\n"),
    Denied: deny?.join("\n"),
    Limits: facts(s.timeout ? `${s.timeout} s` : "", max_cost_usd ? `$${max_cost_usd}` : ""),
    "Missed times": s.skip_missed ? "Skipped" : "Made up for by one firing",
    Overlaps: s.overlap ? "Allowed" : "Skipped",
    "Made by": s.created_by && <Link to={sessionPath(s.created_by)}>A model, with your approval</Link>,
  };
  return (
    <dl className="schedule-facts">
      {Object.entries(rows).map(
        ([label, value]) =>
          value && (
            <div key={label}>
              <dt className="muted">{label}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

function History({ schedule: { firings, flow } }: { schedule: Schedule }) {
  return (
    <section aria-label="History">
      <h2 className="page-label">History</h2>
      {firings.length === 0 ? (
        <p className="muted">It has not fired yet.</p>
      ) : (
        <ul className="page-list">
          {firings.map((firing) => (
            <li key={firing.id} className="page-row">
              <div>
                <p className="schedule-name">
                  <Moment time={firing.due} />
                  <Outcome firing={firing} />
                </p>
                <p className="muted">{facts(firing.manual && "Run by hand", firing.reason && reveal(firing.reason))}</p>
              </div>
              {firing.session && (
                <Link
                  className="button"
                  data-variant="secondary"
                  data-size="small"
                  to={(flow ? flowPath : sessionPath)(firing.session)}
                >
                  {flow ? "Open the flow" : "Open the session"}
                </Link>
              )}
            </li>
          ))}
        </ul>
      )}
    </section>
  );
}
