import { type ReactNode, useMemo, useState } from "react";
import type { Session } from "../session/useSession.ts";
import { Button } from "../ui/Button.tsx";
import { Callout } from "../ui/Callout.tsx";
import { useMedia } from "../ui/hooks.ts";
import { Spinner } from "../ui/Spinner.tsx";
import { Feed } from "./Feed.tsx";
import { Plan } from "./Plan.tsx";
import { rowsOf } from "./rows.ts";
import { type Remedies, RemediesContext } from "./Status.tsx";
import { ScopeContext } from "./scope.ts";
import "./transcript.css";
import "./rows.css";
import "./cards.css";

interface Props extends Omit<Remedies, "run" | "latestChange"> {
  session: Session;
  /** The session's workspace. */
  dir: string;
  /** What is shown until the first prompt. */
  empty?: ReactNode;
}

/** A session's conversation. It fills a flex column, and scrolls by itself. */
export function Transcript({ session, dir, empty, ...remedies }: Props) {
  const { id, log, status, running, plan } = session;
  const [memory] = useState(() => new Map<string, unknown>());
  const scope = useMemo(() => ({ session: id, dir, memory }), [id, dir, memory]);
  const rows = useMemo(() => log.turns.flatMap(rowsOf), [log]);
  const roomy = useMedia("(height > 700px) and (width >= 760px)");
  const run = running ? undefined : log.turns.findLast((turn) => turn.run)?.run;
  return (
    <ScopeContext value={scope}>
      <RemediesContext value={{ run, latestChange: running ? undefined : session.latestChange, ...remedies }}>
        <div className="transcript">
          {rows.length > 0 ? (
            <Feed session={session} rows={rows} />
          ) : (
            <div className="transcript-empty">
              {status === "live" && empty}
              {status === "loading" && <Spinner label="Loading the conversation" />}
            </div>
          )}
          <div className="transcript-dock">
            {running && plan.length > 0 && (
              <section className="live-plan" aria-label="Live plan">
                <Plan id="live" steps={plan} live open={roomy && session.requests.length === 0} />
              </section>
            )}
            {status === "deleted" && <Callout tone="warning">This session has been deleted.</Callout>}
            {status === "failed" && (
              <Callout
                tone="danger"
                actions={
                  <Button size="small" onClick={session.reconnect}>
                    Reconnect
                  </Button>
                }
              >
                {session.error}
              </Callout>
            )}
          </div>
          <Announcer session={session} />
        </div>
      </RemediesContext>
    </ScopeContext>
  );
}

const endings = {
  "run.completed": "The run has finished.",
  "run.failed": "The run failed.",
  "run.cancelled": "The run was cancelled.",
};

/** Tells a screen reader what has changed. Reading a stream aloud would drown all else. */
function Announcer({ session: { log, running, requests } }: { session: Session }) {
  const [watched, setWatched] = useState<string>();
  if (running && running.id !== watched) setWatched(running.id);
  const ending = log.turns.findLast((turn) => turn.run === watched)?.ending;
  let news = ending && endings[ending.type];
  if (running) news = requests.length > 0 ? "A request needs your answer. Alt+A goes to it." : "A run is under way.";
  return (
    <p className="sr-only" aria-live="polite">
      {news}
    </p>
  );
}
