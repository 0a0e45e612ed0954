import { CornerLeftUp, FileDiff, Folder, GitBranch, GitFork, MessageSquare, SearchX, Workflow } from "lucide-react";
import { lazy, Suspense, useEffect, useRef } from "react";
import { hasCode, useServer } from "../app/api.ts";
import { Header } from "../app/Frame.tsx";
import { Link, navigate, pathOf, sessionPath } from "../app/router.tsx";
import { panel } from "../changes/panel.ts";
import { Composer } from "../composer/Composer.tsx";
import { NodeFact } from "../nodes/NodePicker.tsx";
import { useNodeOf } from "../nodes/queries.ts";
import { type Session, useSession } from "../session/useSession.ts";
import { Transcript } from "../transcript/Transcript.tsx";
import { Button } from "../ui/Button.tsx";
import { useCell } from "../ui/cell.ts";
import { Empty } from "../ui/Empty.tsx";
import { Failure } from "../ui/Failure.tsx";
import { useMedia } from "../ui/hooks.ts";
import { Spinner } from "../ui/Spinner.tsx";
import { askFork, SessionMenu } from "./actions.tsx";
import { Meter } from "./Meter.tsx";
import { noteWorkspace } from "./NewChat.tsx";
import { Offers } from "./Offers.tsx";
import { folderName, fromHome, projectOf } from "./projects.ts";
import { Queue } from "./Queue.tsx";
import { type SessionInfo, titleOf, useSessionInfo } from "./queries.ts";
import { useTarget } from "./useTarget.ts";
import "./session.css";

const ChangesPanel = lazy(() => import("../changes/ChangesPanel.tsx"));

export function SessionPage({ id }: { id: string }) {
  const { data: info, error, refetch } = useSessionInfo(id);
  const session = useSession(id);
  useEffect(() => {
    // The address had its name, or it is a flow.
    if (info && pathOf(info) !== sessionPath(id)) navigate(pathOf(info), { replace: true });
  }, [info, id]);

  if (info && info.group !== "flow") return <Conversation info={info} session={session} />;
  const missing = hasCode(error, "not_found");
  return (
    <>
      <Header title={missing ? "Not found" : "Session"} />
      {missing ? (
        <Empty icon={SearchX} title="There is no such session">
          <p>It may have been deleted.</p>
          <Link to="/" className="button" data-variant="secondary">
            Start a new chat
          </Link>
        </Empty>
      ) : (
        <div className="empty">
          {error ? <Failure error={error} retry={refetch} /> : <Spinner label="Loading the session" />}
        </div>
      )}
    </>
  );
}

function ParentLink({ id }: { id: string }) {
  const group = useSessionInfo(id).data?.group;
  return (
    <Link to={pathOf({ id, group })} className="button" data-variant="ghost" data-size="small">
      {group === "flow" ? <Workflow /> : <CornerLeftUp />}
      {group === "flow" ? "Flow" : "Parent"}
    </Link>
  );
}

function Conversation({ info, session }: { info: SessionInfo; session: Session }) {
  const { user_home: home, read_only: readOnly } = useServer();
  const { target, compact, retry } = useTarget(info, session);
  const project = projectOf(info);
  useEffect(() => noteWorkspace(project), [project]);
  useNodeOf(info);
  const shown = useCell(panel);
  const changes = shown?.session === info.id ? shown : undefined;
  const narrow = useMedia("(width < 1100px)");
  const toggle = useRef<HTMLButtonElement>(null);
  const showAll = () => panel.set({ session: info.id });
  function close() {
    panel.set(undefined);
    toggle.current?.focus();
  }

  const empty = (
    <Empty icon={MessageSquare} title="Nothing has been said yet">
      <p>Send a prompt to begin in {folderName(project)}.</p>
    </Empty>
  );
  const actions = (
    <>
      <Button ref={toggle} variant="ghost" size="small" aria-expanded={!!changes} onClick={changes ? close : showAll}>
        <FileDiff />
        <span className="phone-quiet">Changes</span>
      </Button>
      <SessionMenu session={info} label="Session actions" />
    </>
  );
  return (
    <>
      <Header title={titleOf(info)} actions={actions}>
        <span className="header-fact wide-only" title={fromHome(info.dir, home)}>
          {info.worktree ? <GitBranch role="img" aria-label="A worktree of" /> : <Folder />}
          <span className="truncate">{folderName(project)}</span>
        </span>
        <NodeFact name={info.node} />
        {info.parent && <ParentLink id={info.parent} />}
        {!info.parent && info.forked_from && (
          <Link to={sessionPath(info.forked_from)} className="button" data-variant="ghost" data-size="small">
            <GitFork />
            Original
          </Link>
        )}
      </Header>
      <div className="with-panel">
        <div className="conversation" inert={changes && narrow}>
          <Transcript
            session={session}
            dir={info.dir}
            empty={empty}
            onRetry={retry}
            onCompact={compact}
            onFork={(run) => askFork(info, run)}
          />
          {session.status !== "deleted" && !readOnly && (
            <Composer
              target={target}
              meter={<Meter session={session} harness={target.settings.harness ?? ""} onCompact={compact} />}
            >
              <Offers session={session} target={target} />
              <Queue session={session} state={info.state} />
            </Composer>
          )}
        </div>
        {changes && (
          <Suspense>
            <ChangesPanel
              key={changes.run}
              info={info}
              run={changes.run}
              version={session.latestChange ?? ""}
              onShowAll={showAll}
              onClose={close}
            />
          </Suspense>
        )}
      </div>
    </>
  );
}
