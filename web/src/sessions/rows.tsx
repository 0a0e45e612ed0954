import { ChevronRight, GitBranch, GitFork, Plus } from "lucide-react";
import { memo } from "react";
import { useServer } from "../app/api.ts";
import { Link, sessionPath } from "../app/router.tsx";
import { IconButton } from "../ui/Button.tsx";
import { Spinner } from "../ui/Spinner.tsx";
import { SessionMenu } from "./actions.tsx";
import { newChatIn } from "./NewChat.tsx";
import { age, fromHome, type Project } from "./projects.ts";
import { type SessionInfo, titleOf } from "./queries.ts";

export function ProjectHeading(props: { project: Project; open: boolean; onToggle: () => void }) {
  const { dir, name } = props.project;
  const { user_home: home } = useServer();
  return (
    <div className="project-heading">
      <button type="button" aria-expanded={props.open} title={fromHome(dir, home)} onClick={props.onToggle}>
        <span className="truncate">{name}</span>
        <ChevronRight />
      </button>
      <IconButton icon={Plus} size="small" label={`New chat in ${name}`} onClick={() => newChatIn(dir)} />
    </div>
  );
}

const reveal = (row: HTMLElement | null) => void row?.scrollIntoView({ block: "nearest" });

export const SessionRow = memo(function SessionRow({
  session,
  current,
  now,
}: {
  session: SessionInfo;
  current: boolean;
  now: number;
}) {
  const title = titleOf(session);
  return (
    <li className="session-row" ref={current ? reveal : undefined}>
      <Link
        to={sessionPath(session.id)}
        className="sidebar-row"
        aria-current={current ? "page" : undefined}
        title={title}
        data-stop
      >
        {session.worktree ? (
          <GitBranch role="img" aria-label="In a worktree:" />
        ) : (
          session.forked_from && <GitFork role="img" aria-label="Fork:" />
        )}
        <span className="truncate">{title}</span>
        <span className="session-state">
          {session.state === "running" && <Spinner label="Running" />}
          {session.state === "waiting" && <span className="session-waiting">Waiting</span>}
          {session.state === "idle" && (
            <time dateTime={session.updated} aria-hidden>
              {age(session.updated, now)}
            </time>
          )}
        </span>
      </Link>
      <SessionMenu session={session} size="small" label={`Actions for ${title}`} />
    </li>
  );
});
