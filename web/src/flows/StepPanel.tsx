import { ArrowUpRight, X } from "lucide-react";
import { Link, sessionPath } from "../app/router.tsx";
import type { Waiting } from "../inbox/queries.ts";
import { WaitingCard } from "../inbox/WaitingCard.tsx";
import { LongText, marked, prose } from "../markdown/LongText.tsx";
import { clean, oneLine } from "../markdown/text.ts";
import { useSession } from "../session/useSession.ts";
import { useSessionInfo } from "../sessions/queries.ts";
import { facts } from "../transcript/format.ts";
import { Transcript } from "../transcript/Transcript.tsx";
import { IconButton } from "../ui/Button.tsx";
import { Callout } from "../ui/Callout.tsx";
import { Figures, StateBadge, useDoer } from "./figures.tsx";
import { Answer } from "./Overview.tsx";
import type { Step } from "./steps.ts";
import { commandLine } from "./words.ts";
import "../changes/panel.css";

const focus = (element: HTMLElement | null) => element?.focus();

/** A step from close by: a turn's conversation, or what any other step gave. */
export function StepPanel({ step, waiting, onClose }: { step: Step; waiting?: Waiting; onClose(): void }) {
  const { id, session, description = "", error } = step;
  const doer = useDoer(step);
  return (
    <aside
      className="changes step-panel"
      aria-label={`Step ${id}`}
      onKeyDown={(event) => event.key === "Escape" && onClose()}
    >
      <div className="changes-head">
        <h2 ref={focus} tabIndex={-1} className="truncate">
          {oneLine(id)}
        </h2>
        <StateBadge state={step.state} />
        {session && (
          <Link to={sessionPath(session)} className="button" data-variant="ghost" data-size="small">
            <ArrowUpRight />
            Open the session
          </Link>
        )}
        <IconButton icon={X} label="Close the step" onClick={onClose} />
      </div>
      <div className="step-about">
        <p className="muted">
          <span>{facts(!step.command && doer, clean(description))}</span>
          <span>
            <Figures of={step} steps={[step]} />
          </span>
        </p>
        {error && (
          <Callout tone="danger">
            <LongText text={error} draw={prose} first={500} />
          </Callout>
        )}
      </div>
      {session ? (
        <Conversation key={session} id={session} />
      ) : (
        <div className="changes-body">
          {waiting && <WaitingCard waiting={waiting} />}
          <Product step={step} />
        </div>
      )}
    </aside>
  );
}

function Conversation({ id }: { id: string }) {
  return <Transcript session={useSession(id)} dir={useSessionInfo(id).data?.dir ?? ""} />;
}

function Product({ step: { state, needs, command, exit_code: code, text, output } }: { step: Step }) {
  if (state === "pending") {
    return <p className="muted">It has not started{needs.length > 0 && `, and comes after ${needs.join(", ")}`}.</p>;
  }
  if (state === "skipped") return <p className="muted">Its condition did not hold.</p>;
  if (!command) return <Answer text={text} output={output} />;
  return (
    <>
      <div className="console">
        <pre className="console-command exact" data-prompt="$">
          <LongText text={commandLine(command)} draw={marked} first={2000} />
        </pre>
        {text && (
          <pre className="console-output">
            <LongText text={text} />
          </pre>
        )}
        {code !== undefined && <p className="console-output muted">Exit code {code}</p>}
        {state === "running" && <p className="console-output muted">Its output appears when it ends.</p>}
      </div>
      {output !== undefined && <Answer output={output} />}
    </>
  );
}
