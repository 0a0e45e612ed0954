import { useState } from "react";
import { Header } from "../app/Frame.tsx";
import { Link, usePath } from "../app/router.tsx";
import { NodePicker } from "../nodes/NodePicker.tsx";
import { age, folderName } from "../sessions/projects.ts";
import { facts } from "../transcript/format.ts";
import { Button } from "../ui/Button.tsx";
import { Failure } from "../ui/Failure.tsx";
import { Board } from "./Board.tsx";
import { StateBadge } from "./figures.tsx";
import { NewComparison } from "./NewComparison.tsx";
import { type Comparison, comparisonPath, isRunning, useComparisons } from "./queries.ts";
import { titleOf } from "./words.ts";
import "../styles/page.css";
import "./compare.css";

/** Shows /compare, and a comparison at /compare/ID. */
export default function ComparePage() {
  const id = usePath().split("/")[2];
  if (id) return <Board key={id} id={id} />;
  return (
    <>
      <Header title="Compare">
        <NodePicker />
      </Header>
      <div className="page">
        <p className="page-lead">
          Give the same task to several harnesses and models. Each works in a git worktree of its own, so your checkout
          stays as it is until you apply one.
        </p>
        <Earlier />
        <NewComparison />
      </div>
    </>
  );
}

/** So few that the form below them is still in sight. */
const atFirst = 3;

function Earlier() {
  const [all, showAll] = useState(false);
  const { data, error, refetch } = useComparisons();
  if (!data?.length) return <Failure error={error} retry={refetch} />;
  return (
    <section aria-label="Comparisons">
      <h2 className="page-label">Comparisons</h2>
      <ul className="page-list page-links">
        {data.slice(0, all ? undefined : atFirst).map((comparison) => (
          <Row key={comparison.id} comparison={comparison} />
        ))}
      </ul>
      {data.length > atFirst && (
        <Button size="small" variant="ghost" aria-expanded={all} onClick={() => showAll(!all)}>
          {all ? "Show fewer" : `Show all ${data.length}`}
        </Button>
      )}
    </section>
  );
}

function Row({ comparison }: { comparison: Comparison }) {
  const { id, dir, entrants, ranking, created, state } = comparison;
  const best = !isRunning(comparison) && ranking[0]?.passed ? ranking[0].entrant : undefined;
  return (
    <li>
      <Link to={comparisonPath(id)}>
        <strong className="truncate">{titleOf(comparison)}</strong>
        <StateBadge state={state} />
        <span className="truncate muted">{facts(best && `Best: ${best}`, entrants.join(", "), folderName(dir))}</span>
        <time className="muted" dateTime={created}>
          {age(created, Date.now())}
        </time>
      </Link>
    </li>
  );
}
