import { SearchX } from "lucide-react";
import { useState } from "react";
import { hasCode, useServer } from "../app/api.ts";
import { Header } from "../app/Frame.tsx";
import { Link } from "../app/router.tsx";
import { LongText, marked } from "../markdown/LongText.tsx";
import { fromHome } from "../sessions/projects.ts";
import { cost } from "../sessions/usage.ts";
import { facts } from "../transcript/format.ts";
import { Callout } from "../ui/Callout.tsx";
import { Empty } from "../ui/Empty.tsx";
import { Failure } from "../ui/Failure.tsx";
import { AttemptCard } from "./AttemptCard.tsx";
import { Actions } from "./actions.tsx";
import { measures, StateBadge } from "./figures.tsx";
import { type Attempt, type Comparison, isRunning, useComparison } from "./queries.ts";
import { titleOf } from "./words.ts";

/** One comparison: its ranking, and its attempts side by side. */
export function Board({ id }: { id: string }) {
  const { data: comparison, dataUpdatedAt, error, refetch } = useComparison(id);
  if (hasCode(error, "not_found")) {
    return (
      <>
        <Header title="Compare" />
        <Empty icon={SearchX} title="There is no such comparison">
          <p>It may have been discarded.</p>
          <Link to="/compare" className="button" data-variant="secondary">
            See the others
          </Link>
        </Empty>
      </>
    );
  }
  return (
    <>
      <Header
        title={comparison ? titleOf(comparison) : "Compare"}
        actions={comparison && <Actions comparison={comparison} />}
      >
        <span role="status">{comparison && <StateBadge state={comparison.state} />}</span>
      </Header>
      <div className="page board">
        <Failure error={error} retry={refetch} />
        {comparison?.state === "interrupted" && (
          <Callout tone="warning">
            The process that ran this comparison died. The ranking is of the attempts that had ended.
          </Callout>
        )}
        {comparison && <Ranking comparison={comparison} />}
        {comparison && <Heats comparison={comparison} now={dataUpdatedAt} />}
      </div>
    </>
  );
}

function Ranking({ comparison }: { comparison: Comparison }) {
  const { user_home: home } = useServer();
  const { ranking, attempts = [], permission, allow = [], dir } = comparison;
  const usages = attempts.flatMap(({ session, usage = {} }) => (session ? usage : []));
  const total = cost(usages);
  const title = isRunning(comparison) ? "Ranking so far" : "Ranking";
  return (
    <div>
      <h2 className="page-label">{title}</h2>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
      <section className="ranking" aria-label={title} tabIndex={0}>
        <table>
          <thead>
            <tr>
              {["Rank", "Entrant", "Passes", ...measures.map(([heading]) => heading)].map((heading) => (
                <th key={heading} scope="col">
                  {heading}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {ranking.map(({ rank, entrant, passed, broken, attempts, mean = {} }) => (
              <tr key={entrant}>
                <td>{rank}</td>
                <th scope="row">{entrant}</th>
                <td>
                  {passed}/{attempts} {broken > 0 && <span className="muted">({broken} broken)</span>}
                </td>
                {measures.map(([heading, show]) => (
                  <td key={heading}>{show(mean)}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </section>
      <p className="board-note">
        Ranked by most passes, most runs completed, most passes that changed a file, lowest cost (if all who tie report
        it), then least time. {attempts.length > ranking.length && "Figures are means over completed runs. "}
        {usages.some((usage) => usage.notional) && "* Covered by your plan."}
      </p>
      <p className="board-note">
        {facts(
          fromHome(dir, home),
          `Permission ${permission}${allow.length > 0 ? `, allowing ${allow.join(", ")}` : ""}`,
          total && `${total} in all`,
        )}
      </p>
    </div>
  );
}

/** A heat is one round of one task: an attempt by each entrant. */
function Heats({ comparison, now }: { comparison: Comparison; now: number }) {
  const { attempts = [], tasks, repeat, ranking } = comparison;
  const heats = [...Map.groupBy(attempts, ({ task, round }) => `${round} ${task}`).values()];
  const [chosen, choose] = useState(0);
  const heat = heats[chosen] ?? [];
  const task = tasks.find(({ name }) => name === heat[0]?.task);
  // Columns keep their places while they are being watched.
  const rankOf = ({ entrant }: Attempt) =>
    isRunning(comparison) ? undefined : ranking.find((standing) => standing.entrant === entrant)?.rank;
  const label = (heat: Attempt[]) =>
    facts(
      tasks.length > 1 && heat[0]?.task,
      repeat > 1 && `Round ${heat[0]?.round}`,
      `${heat.filter(({ state }) => state === "passed").length} of ${heat.length} passed`,
    );
  return (
    <section className="heat" aria-label="Attempts">
      <div className="heat-head">
        <h2 className="page-label">Task</h2>
        {heats.length > 1 && (
          <select
            className="field"
            aria-label="Task and round"
            value={chosen}
            onChange={(event) => choose(Number(event.target.value))}
          >
            {heats.map((heat, at) => (
              <option key={heat[0]?.number} value={at}>
                {label(heat)}
              </option>
            ))}
          </select>
        )}
      </div>
      <div className="heat-task">
        <div>
          <LongText key={task?.name} text={task?.prompt ?? ""} first={1000} />
        </div>
        <p className="muted">
          {task?.check ? (
            <>
              Check: <code>{marked(task.check)}</code>
            </>
          ) : (
            "With no check, every run that completes is a pass."
          )}
        </p>
      </div>
      <div className="attempts">
        {heat
          .toSorted((a, b) => (rankOf(a) ?? 0) - (rankOf(b) ?? 0))
          .map((attempt) => (
            <AttemptCard
              key={attempt.number}
              comparison={comparison}
              attempt={attempt}
              rank={rankOf(attempt)}
              now={now}
            />
          ))}
      </div>
    </section>
  );
}
