import { CornerLeftUp, Folder, GitFork, MessageSquare, SearchX } from "lucide-react";
import { useEffect } from "react";
import { hasCode, useServer } from "../app/api.ts";
import { Header } from "../app/Frame.tsx";
import { Link, navigate, sessionPath } from "../app/router.tsx";
import { Composer } from "../composer/Composer.tsx";
import { type Session, useSession } from "../session/useSession.ts";
import { Transcript } from "../transcript/Transcript.tsx";
import { Empty } from "../ui/Empty.tsx";
import { Failure } from "../ui/Failure.tsx";
import { Spinner } from "../ui/Spinner.tsx";
import { SessionMenu } from "./actions.tsx";
import { Meter } from "./Meter.tsx";
import { noteWorkspace } from "./NewChat.tsx";
import { Offers } from "./Offers.tsx";
import { folderName, fromHome } from "./projects.ts";
import { Queue } from "./Queue.tsx";
import { type SessionInfo, titleOf, useSessionInfo } from "./queries.ts";
import { useTarget } from "./useTarget.ts";
import "./page.css";

export function SessionPage({ id }: { id: string }) {
  const { data: info, error, refetch } = useSessionInfo(id);
  const session = useSession(id);
  useEffect(() => {
    if (info && info.id !== id) navigate(sessionPath(info.id), { replace: true }); // the address had its name
  }, [info, id]);

  if (info) return <Conversation info={info} session={session} />;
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

function Conversation({ info, session }: { info: SessionInfo; session: Session }) {
  const { user_home: home } = useServer();
  const { target, compact, retry } = useTarget(info, session);
  useEffect(() => noteWorkspace(info.dir), [info.dir]);
  const origin = info.parent ?? info.forked_from;

  const empty = (
    <Empty icon={MessageSquare} title="Nothing has been said yet">
      <p>Send a prompt to begin in {folderName(info.dir)}.</p>
    </Empty>
  );
  return (
    <>
      <Header title={titleOf(info)} actions={<SessionMenu session={info} label="Session actions" />}>
        <span className="header-fact wide-only" title={fromHome(info.dir, home)}>
          <Folder />
          <span className="truncate">{folderName(info.dir)}</span>
        </span>
        {origin && (
          <Link to={sessionPath(origin)} className="button" data-variant="ghost" data-size="small">
            {info.parent ? <CornerLeftUp /> : <GitFork />}
            {info.parent ? "Parent" : "Original"}
          </Link>
        )}
      </Header>
      <Transcript session={session} dir={info.dir} empty={empty} onRetry={retry} onCompact={compact} />
      {session.status !== "deleted" && (
        <Composer
          target={target}
          meter={<Meter session={session} harness={target.settings.harness ?? ""} onCompact={compact} />}
        >
          <Offers session={session} target={target} />
          <Queue session={session} state={info.state} />
        </Composer>
      )}
    </>
  );
}
