import { Blocks, ChevronRight, GitFork, PanelLeft, Plus, Search, SquarePen } from "lucide-react";
import { type KeyboardEvent, memo, useState } from "react";
import { hasCode, useServer } from "../app/api.ts";
import { Preferences } from "../app/Preferences.tsx";
import { Link, navigate, sessionOf, sessionPath, usePath } from "../app/router.tsx";
import { hint, useShortcut } from "../app/shortcuts.tsx";
import { Button, IconButton } from "../ui/Button.tsx";
import { storedCell, useCell } from "../ui/cell.ts";
import { Failure } from "../ui/Failure.tsx";
import { useNow, useSettled } from "../ui/hooks.ts";
import { Spinner } from "../ui/Spinner.tsx";
import { SessionMenu } from "./actions.tsx";
import { newChatIn } from "./NewChat.tsx";
import { age, fromHome, type Project, projectsOf } from "./projects.ts";
import { isBlank, type SessionInfo, titleOf, useSessions } from "./queries.ts";
import "./sidebar.css";

const folded = storedCell<string[]>("folded", []);

export function Sidebar({ onHide }: { onHide: () => void }) {
  const path = usePath();
  const current = sessionOf(path);
  const [typed, setTyped] = useState("");
  const search = useSettled(typed.trim(), 150);
  const list = useSessions(search);
  const foldedDirs = useCell(folded);
  const now = useNow();

  const projects = projectsOf(list.data?.filter((session) => !isBlank(session) || session.id === current) ?? []);
  const isOpen = ({ dir }: Project) => search !== "" || !foldedDirs.includes(dir);
  // Folding a project never hides what is open or what waits.
  const shownOf = (project: Project) =>
    project.sessions.filter(({ id, state }) => isOpen(project) || id === current || state === "waiting");

  function step(by: number) {
    const shown = projects.flatMap(shownOf);
    const next = shown[shown.findIndex(({ id }) => id === current) + by];
    if (next) navigate(sessionPath(next.id));
  }
  useShortcut("previous", () => step(-1));
  useShortcut("next", () => step(1));

  return (
    <nav className="sidebar" aria-label="Sessions" onKeyDown={moveFocus}>
      <div className="sidebar-top">
        <img src="/favicon.svg" alt="" width={20} height={20} />
        <strong>Reins</strong>
        <IconButton icon={PanelLeft} label="Hide the sidebar" onClick={onHide} />
      </div>
      <Link to="/" className="sidebar-row" aria-current={path === "/" ? "page" : undefined}>
        <SquarePen />
        New chat
      </Link>
      <label className="sidebar-row sidebar-search">
        <Search />
        <input
          id="session-search"
          type="search"
          aria-label="Search sessions"
          placeholder="Search"
          autoComplete="off"
          value={typed}
          data-stop
          onChange={(event) => setTyped(event.target.value)}
        />
        {!typed && <small aria-hidden>{hint("search")}</small>}
      </label>

      <div className="sidebar-list" aria-busy={list.isPending || list.isPlaceholderData}>
        {projects.map((project) => (
          <section key={project.dir} aria-label={project.name}>
            <ProjectHeading project={project} open={isOpen(project)} />
            <ul>
              {shownOf(project).map((session) => (
                <Row key={session.id} session={session} current={session.id === current} now={now} />
              ))}
            </ul>
          </section>
        ))}
        {list.isPending && <div className="sidebar-skeleton" />}
        <p className="sidebar-note" role="status">
          {list.isSuccess &&
            projects.length === 0 &&
            (search ? `No session mentions “${search}”.` : "Your sessions will appear here, by project.")}
        </p>
        {!(list.data && hasCode(list.error, "unreachable")) && <Failure error={list.error} retry={list.refetch} />}
        {list.hasNextPage && (
          <Button variant="ghost" size="small" onClick={() => list.fetchNextPage({ cancelRefetch: false })}>
            {list.isFetchingNextPage && <Spinner />}
            Show older sessions
          </Button>
        )}
      </div>

      <div className="sidebar-bottom">
        <Link to="/harnesses" className="sidebar-row" aria-current={path.startsWith("/harnesses") ? "page" : undefined}>
          <Blocks />
          Harnesses
        </Link>
        <Preferences />
      </div>
    </nav>
  );
}

/** The arrows go from the search field down the sessions, and Enter there opens the first. */
function moveFocus(event: KeyboardEvent<HTMLElement>) {
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>("[data-stop]")];
  const at = stops.indexOf(event.target as HTMLElement);
  if (at < 0 || event.altKey || event.nativeEvent.isComposing) return;
  if (event.key === "Enter" && at === 0) stops[1]?.click();
  else if (event.key === "ArrowDown") stops[at + 1]?.focus();
  else if (event.key === "ArrowUp") stops[at - 1]?.focus();
  else return;
  event.preventDefault();
}

function ProjectHeading({ project: { dir, name }, open }: { project: Project; open: boolean }) {
  const { home } = useServer();
  const toggle = () => folded.set(open ? [...folded.get(), dir] : folded.get().filter((other) => other !== dir));
  return (
    <div className="project-heading">
      <button type="button" aria-expanded={open} title={fromHome(dir, home)} onClick={toggle}>
        <span className="truncate">{name}</span>
        <ChevronRight />
      </button>
      <IconButton icon={Plus} size="small" label={`New chat in ${name}`} onClick={() => newChatIn(dir)} />
    </div>
  );
}

const Row = memo(function Row({ session, current, now }: { session: SessionInfo; current: boolean; now: number }) {
  const title = titleOf(session);
  return (
    <li className="session-row">
      <Link
        to={sessionPath(session.id)}
        className="sidebar-row"
        aria-current={current ? "page" : undefined}
        title={title}
        data-stop
      >
        {session.forked_from && <GitFork role="img" aria-label="Fork:" />}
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
