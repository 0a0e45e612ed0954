import { MessageSquare, Trophy } from "lucide-react";
import type { Schemas } from "#client";
import { Link, sessionPath } from "../app/router.tsx";
import { Patch } from "../changes/Patch.tsx";
import { LongText, prose } from "../markdown/LongText.tsx";
import { Markdown } from "../markdown/Markdown.tsx";
import { allTokens } from "../sessions/usage.ts";
import { count, facts } from "../transcript/format.ts";
import { Badge } from "../ui/Badge.tsx";
import { Button } from "../ui/Button.tsx";
import { Callout } from "../ui/Callout.tsx";
import { openDialog } from "../ui/dialogs.tsx";
import { Failure } from "../ui/Failure.tsx";
import { ApplyDialog } from "./actions.tsx";
import { measures, StateBadge } from "./figures.tsx";
import { type Attempt, type Comparison, hasChanges, isRunning, useAttemptDiff } from "./queries.ts";
import { seconds } from "./words.ts";

interface Props {
  comparison: Comparison;
  attempt: Attempt;
  /** Its entrant's, once that is final. */
  rank: number | undefined;
  now: number;
}

export function AttemptCard({ comparison, attempt, rank, now }: Props) {
  const { entrant, number, model, state, session, usage = {}, error, denied, wanted = [], check, answer } = attempt;
  const elapsed =
    state === "running" && attempt.started ? Math.max(0, now - Date.parse(attempt.started)) / 1000 : attempt.seconds;
  const figures = { ...usage, seconds: elapsed, tokens: allTokens([usage]), changes: attempt.changes };
  return (
    <article className="attempt" aria-label={entrant} data-winner={attempt.winner}>
      <div className="attempt-head">
        <h3>{entrant}</h3>
        {attempt.winner && (
          <Badge tone="accent">
            <Trophy />
            Winner
          </Badge>
        )}
        <StateBadge state={state} />
        <p className="muted">
          {facts(rank !== undefined && `Rank ${rank}`, `Attempt ${number}`, !entrant.includes(":") && model)}
        </p>
      </div>
      <dl className="attempt-figures">
        {measures.map(([heading, show]) => (
          <div key={heading}>
            <dt>{heading}</dt>
            <dd>{show(figures)}</dd>
          </div>
        ))}
      </dl>
      <div className="attempt-actions">
        {attempt.applied && <Badge tone="success">Applied</Badge>}
        {!attempt.applied && !isRunning(comparison) && hasChanges(attempt) && (
          <Button
            size="small"
            variant={attempt.winner ? "primary" : "secondary"}
            onClick={() => openDialog(<ApplyDialog comparison={comparison} attempt={attempt} />)}
          >
            Apply
          </Button>
        )}
        {session && (
          <Link to={sessionPath(session)} className="button" data-variant="ghost" data-size="small">
            <MessageSquare />
            Open the session
          </Link>
        )}
      </div>
      {error && <Callout tone="warning">{prose(error.message)}</Callout>}
      {denied && (
        <Callout tone="warning">
          Denied {count(denied, "request")}, as there was nobody to ask.
          {wanted.length > 0 && <LongText text={` To let them go ahead, allow ${wanted.join(", ")}`} first={300} />}
        </Callout>
      )}
      {check && <Check check={check} />}
      {answer && (
        <div>
          <h4 className="page-label">Answer</h4>
          <Markdown text={answer} />
        </div>
      )}
      {hasChanges(attempt) && <Changes id={comparison.id} number={number} />}
    </article>
  );
}

function Check({ check }: { check: Schemas["CheckResult"] }) {
  const failed = check.timed_out || check.exit_code !== 0;
  const summary = check.timed_out
    ? `The check ran out of time after ${seconds(check.seconds)}`
    : `The check exited with ${check.exit_code} in ${seconds(check.seconds)}`;
  if (!check.output.trim()) return <p className="attempt-check">{summary}, and printed nothing.</p>;
  return (
    <details className="attempt-check" open={failed}>
      <summary>{summary}</summary>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
      <div className="attempt-output" tabIndex={0}>
        <pre>
          <LongText text={check.output.trimEnd()} />
        </pre>
      </div>
    </details>
  );
}

function Changes({ id, number }: { id: string; number: number }) {
  const { data, error, refetch } = useAttemptDiff(id, number);
  return (
    <div>
      <h4 className="page-label">Changes</h4>
      <Failure error={error} retry={refetch} />
      {data && <Patch diff={data} />}
    </div>
  );
}
