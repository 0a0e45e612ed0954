import { CircleAlert, CircleStop, GitFork } from "lucide-react";
import { createContext, use, useEffect, useState } from "react";
import type { EventOf } from "#client";
import { Link } from "../app/router.tsx";
import { useHarnessTitle } from "../harnesses/queries.ts";
import { CodeBlock } from "../markdown/CodeBlock.tsx";
import { LongText, prose } from "../markdown/LongText.tsx";
import { clean, oneLine } from "../markdown/text.ts";
import type { Ending, Turn } from "../session/model.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { CopyButton } from "../ui/CopyButton.tsx";
import { duration, facts, spent } from "./format.ts";
import { ScopeContext } from "./scope.ts";

/** What can be done from a row. A failure has remedies only if it is that of the last run. */
export interface Remedies {
  run?: string;
  /** The key of the last item that changed files, unless a run is under way. */
  latestChange?: string;
  onFork?(run: string): void;
  onRetry?(prompt: string): void;
  onCompact?(): void;
}

export const RemediesContext = createContext<Remedies>({});

export function Working({ turn }: { turn: Turn }) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  const waiting = turn.items.some((item) => item.kind === "request" && !item.resolution);
  return (
    <p className="run-status" data-state={waiting ? "waiting" : "working"}>
      <span className="run-pulse" />
      <span className="run-doing">{waiting ? "Waiting for you" : oneLine(turn.progress ?? "Working")}</span>
      {!waiting && <span aria-hidden>{duration(turn.started, now)}</span>}
    </p>
  );
}

export function Ended({ turn, ending }: { turn: Turn; ending: Ending }) {
  const titleOf = useHarnessTitle();
  const summary = facts(
    titleOf(turn.harness),
    oneLine(turn.model),
    duration(turn.started, ending.time),
    spent(turn.usage),
  );
  if (ending.type === "run.failed") return <Failure turn={turn} failure={ending.data} />;
  if (ending.type === "run.cancelled") {
    const { reason = "", unsent } = ending.data;
    return (
      <p className="run-status">
        <CircleStop />
        <strong>Stopped</strong>
        <span className="truncate">
          {facts(reason && `(${oneLine(reason)})`, unsent ? "The prompt was not sent" : summary)}
        </span>
      </p>
    );
  }
  const answer = turn.items.findLast((item) => item.kind === "message");
  const { output } = ending.data;
  return (
    <>
      {output !== undefined && <CodeBlock code={JSON.stringify(output, null, 2)} language="json" />}
      <p className="run-status" data-state="completed">
        {answer && !answer.cut && <CopyButton text={clean(answer.text)} label="Copy answer" />}
        <ForkHere run={turn.run} />
        <span className="truncate">{summary}</span>
      </p>
    </>
  );
}

function ForkHere({ run }: { run: string }) {
  const { onFork } = use(RemediesContext);
  const { nested } = use(ScopeContext);
  if (!onFork || nested) return null;
  return <IconButton icon={GitFork} size="small" label="Fork from here" onClick={() => onFork(run)} />;
}

type Failed = EventOf<"run.failed">["data"];

const headlines = new Map<Failed["code"], string>([
  ["not_installed", "The harness is not installed"],
  ["needs_login", "The harness needs a login"],
  ["rate_limited", "Rate limited"],
  ["overloaded", "The model is overloaded"],
  ["context_full", "The context is full"],
  ["unsupported", "The harness cannot do this"],
  ["crashed", "The harness crashed"],
  ["timeout", "Timed out"],
  ["interrupted", "Interrupted"],
  ["too_large", "Too large"],
  ["over_budget", "Over budget"],
]);

function Failure({ turn, failure: { code, message } }: { turn: Turn; failure: Failed }) {
  const remedies = use(RemediesContext);
  const { onRetry, onCompact } = remedies.run === turn.run ? remedies : ({} as Remedies);
  const prompt = turn.items.find((item) => item.kind === "user");
  // Only text can be sent again, and half a prompt is another prompt.
  const repeatable = prompt && !prompt.cut && prompt.attachments.length === 0;
  return (
    <div className="failure">
      <CircleAlert />
      <strong>{headlines.get(code) ?? "The run failed"}</strong>
      <div className="plain-text">
        <LongText text={message} draw={prose} first={2000} />
      </div>
      <div className="failure-actions">
        {(code === "not_installed" || code === "needs_login") && (
          <Link to="/harnesses" className="button" data-variant="secondary" data-size="small">
            Set up harnesses
          </Link>
        )}
        {code === "context_full" && onCompact && (
          <Button size="small" onClick={() => onCompact()}>
            Compact
          </Button>
        )}
        {onRetry && repeatable && (
          <Button size="small" onClick={(event) => event.detail < 2 && onRetry(prompt.text)}>
            Try again
          </Button>
        )}
      </div>
    </div>
  );
}
