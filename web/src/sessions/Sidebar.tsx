import {
  Blocks,
  CalendarClock,
  ChartColumn,
  Columns2,
  Import,
  Inbox,
  type LucideIcon,
  PanelLeft,
  Search,
  Server,
  SquarePen,
  Workflow,
} from "lucide-react";
import { type KeyboardEvent, type ReactNode, useState } from "react";
import { hasCode, useNode } from "../app/api.ts";
import { Preferences } from "../app/Preferences.tsx";
import { Link, navigate, sessionOf, sessionPath, usePath } from "../app/router.tsx";
import { hint, useShortcut } from "../app/shortcuts.tsx";
import { useInbox } from "../inbox/queries.ts";
import { Badge } from "../ui/Badge.tsx";
import { Button, IconButton } from "../ui/Button.tsx";
import { storedCell, useCell } from "../ui/cell.ts";
import { Failure } from "../ui/Failure.tsx";
import { useNow, useSettled } from "../ui/hooks.ts";
import { Spinner } from "../ui/Spinner.tsx";
import { Tooltip } from "../ui/Tooltip.tsx";
import { type Project, projectsOf } from "./projects.ts";
import { isBlank, useSessions } from "./queries.ts";
import { ProjectHeading, SessionRow } from "./rows.tsx";
import "./sidebar.css";

const folded = storedCell<string[]>("folded", []);

/** How many sessions a project shows at first, so that a busy one leaves room for the others. */
const firstFew = 8;

export function Sidebar({ onHide }: { onHide: () => void }) {
  const path = usePath();
  const current = sessionOf(path);
  const [typed, setTyped] = useState("");
  const search = useSettled(typed.trim(), 150);
  const list = useSessions(search);
  const foldedDirs = useCell(folded);
  const [whole, setWhole] = useState<string[] | "all">([]);
  const now = useNow();
  const clustered = useNode() !== undefined;
  const waiting = useInbox().data?.length ?? 0;

  const projects = projectsOf(list.data?.filter((session) => !isBlank(session) || session.id === current) ?? []);
  const isOpen = ({ dir }: Project) => search !== "" || !foldedDirs.includes(dir);
  const toggle = ({ dir }: Project) =>
    folded.set(foldedDirs.includes(dir) ? foldedDirs.filter((other) => other !== dir) : [...foldedDirs, dir]);
  /** The session that is open, and those at work, are never hidden. */
  function shownOf(project: Project) {
    const all = search !== "" || whole === "all" || whole.includes(project.dir);
    const room = isOpen(project) ? (all ? Infinity : firstFew) : 0;
    return project.sessions.filter(({ id, state }, at) => at < room || id === current || state !== "idle");
  }

  function showOlder() {
    setWhole("all");
    void list.fetchNextPage({ cancelRefetch: false });
  }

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
      <PageLink to="/" icon={SquarePen} name="New chat" />
      <PageLink to="/inbox" icon={Inbox} name="Inbox">
        {waiting > 0 && (
          <Badge tone="warning">
            {waiting} <span className="sr-only">waiting</span>
          </Badge>
        )}
      </PageLink>
      <PageLink to="/flows" icon={Workflow} name="Flows" />
      <PageLink to="/schedules" icon={CalendarClock} name="Schedules" />
      <PageLink to="/compare" icon={Columns2} name="Compare" />
      {clustered && <PageLink to="/nodes" icon={Server} name="Nodes" />}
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
            <ProjectHeading project={project} open={isOpen(project)} onToggle={() => toggle(project)} />
            <ul>
              {shownOf(project).map((session) => (
                <SessionRow key={session.id} session={session} current={session.id === current} now={now} />
              ))}
            </ul>
            {isOpen(project) && shownOf(project).length < project.sessions.length && (
              <button
                type="button"
                className="sidebar-row sidebar-more"
                onClick={() => setWhole([...whole, project.dir])}
              >
                Show more
              </button>
            )}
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
          <Button variant="ghost" size="small" onClick={showOlder}>
            {list.isFetchingNextPage && <Spinner />}
            Show older sessions
          </Button>
        )}
      </div>

      <div className="sidebar-bottom">
        <PageLink to="/harnesses" icon={Blocks} name="Harnesses" />
        <IconLink to="/usage" icon={ChartColumn} name="Usage" />
        <IconLink to="/import" icon={Import} name="Import" />
        <Preferences />
      </div>
    </nav>
  );
}

type Page = { to: string; icon: LucideIcon; name: string };

function useCurrent(to: string) {
  const path = usePath();
  return path === to || path.startsWith(`${to}/`) ? "page" : undefined;
}

function PageLink({ to, icon: Icon, name, children }: Page & { children?: ReactNode }) {
  return (
    <Link to={to} className="sidebar-row" aria-current={useCurrent(to)}>
      <Icon />
      {name}
      {children}
    </Link>
  );
}

function IconLink({ to, icon: Icon, name }: Page) {
  return (
    <Tooltip text={name}>
      <Link to={to} className="button" data-variant="ghost" data-icon aria-label={name} aria-current={useCurrent(to)}>
        <Icon />
      </Link>
    </Tooltip>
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
