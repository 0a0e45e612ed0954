import { useInfiniteQuery, useMutation } from "@tanstack/react-query";
import { FileUp, Inbox, RefreshCw } from "lucide-react";
import { useRef, useState } from "react";
import type { Body, Schemas } from "#client";
import { currentNode, queries, reins, useNode, useServer } from "../app/api.ts";
import { Header } from "../app/Frame.tsx";
import { Link, navigate, sessionPath } from "../app/router.tsx";
import { upload } from "../composer/attachments.ts";
import { useHarnessTitle } from "../harnesses/queries.ts";
import { age, fromHome } from "../sessions/projects.ts";
import { noteSession } from "../sessions/queries.ts";
import { WorkspacePicker } from "../sessions/WorkspacePicker.tsx";
import { count, facts } from "../transcript/format.ts";
import { Badge } from "../ui/Badge.tsx";
import { Button } from "../ui/Button.tsx";
import { Callout } from "../ui/Callout.tsx";
import { Empty } from "../ui/Empty.tsx";
import { Failure } from "../ui/Failure.tsx";
import { useNow } from "../ui/hooks.ts";
import { Prose } from "../ui/Prose.tsx";
import { Spinner } from "../ui/Spinner.tsx";
import "../styles/page.css";
import { NodePicker } from "../nodes/NodePicker.tsx";
import "./import.css";

/** What fits in a request once it is base64. */
const mostExportMiB = 47;

const relist = () => queries.invalidateQueries({ queryKey: ["importable"] });

export default function ImportPage() {
  const server = useServer();
  const [dir, setDir] = useState(server.dir);
  const node = useNode();
  const list = useInfiniteQuery({
    queryKey: ["importable", dir, node],
    queryFn: ({ pageParam: cursor, signal }) =>
      reins.get("/v1/native-sessions", { query: { dir, cursor, node }, signal }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next,
    refetchOnWindowFocus: true, // the person comes from a terminal
  });
  // A session that is used between two pages moves, and may be on both.
  const natives = new Map(list.data?.pages.flatMap(({ items }) => items.map((n) => [`${n.harness} ${n.id}`, n])));

  const actions = (
    <Button variant="ghost" size="small" aria-label="Look again" aria-busy={list.isFetching} onClick={relist}>
      {list.isFetching ? <Spinner /> : <RefreshCw />}
      <span className="wide-only">Look again</span>
    </Button>
  );
  return (
    <>
      <Header title="Import" actions={actions}>
        <NodePicker />
      </Header>
      <div className="page">
        <div className="import-lead">
          <h2>
            Conversations in <WorkspacePicker dir={dir} onChange={setDir} />
          </h2>
          <p className="truncate muted">{fromHome(dir, server.user_home)}</p>
        </div>
        <section className="import-section" aria-label="From the harnesses">
          <p className="page-lead">
            Bring one in from a harness's own command line, and carry on in any other. Its files are only read.
          </p>
          <Failure error={list.error} retry={list.refetch} />
          <Warnings texts={list.data?.pages[0]?.problems ?? []} />
          {list.isPending && (
            <p className="page-loading" role="status">
              <Spinner />
              Looking for conversations…
            </p>
          )}
          {natives.size > 0 && (
            <ul className="page-list">
              {Array.from(natives, ([key, native]) => (
                <Row key={key} native={native} dir={dir} />
              ))}
            </ul>
          )}
          {list.data && natives.size === 0 && (
            <Empty icon={Inbox} title="No harness has a conversation here">
              <p>Choose the folder in which you ran it.</p>
            </Empty>
          )}
          {list.hasNextPage && (
            <Button disabled={list.isFetching} onClick={() => list.fetchNextPage()}>
              Show older ones
            </Button>
          )}
        </section>
        <FromExport key={dir} dir={dir} />
      </div>
    </>
  );
}

/** Opens the session at once, unless there is something to read first. */
function useImport<T>(describe: (input: T) => Promise<Body<"post", "/v1/imports">>) {
  const mutation = useMutation({
    mutationFn: async (input: T) =>
      reins.post("/v1/imports", { query: { node: currentNode() }, body: await describe(input) }),
    onSuccess({ session }) {
      noteSession(session);
      void relist();
    },
  });
  function start(input: T) {
    if (mutation.isPending) return;
    // Unlike the callback above, this one is dropped if the person has left the page.
    mutation.mutate(input, {
      onSuccess: ({ session, notices }) => notices.length === 0 && navigate(sessionPath(session.id)),
    });
  }
  return { ...mutation, start };
}

function Row({ native, dir }: { native: Schemas["Importable"]; dir: string }) {
  const harnessTitle = useHarnessTitle();
  const now = useNow();
  const { harness = "", id, session, updated } = native;
  const title = native.title || id;
  const { start, data, error, isPending } = useImport(async () => ({ dir, harness, id }));
  const verb = session ? "Update" : "Import";
  return (
    <li className="import-row">
      <div className="import-what">
        <h3 className="truncate" title={title}>
          {title}
        </h3>
        <p className="muted">
          {facts(harnessTitle(harness), updated && ago(updated, now))}
          {session && <Badge tone="success">In Reins</Badge>}
        </p>
      </div>
      <div className="import-actions">
        {session && (
          <Link to={sessionPath(session)} className="button" data-variant="ghost" aria-label={`Open ${title}`}>
            Open
          </Link>
        )}
        <Button aria-label={`${verb} ${title}`} aria-busy={isPending} onClick={() => start(undefined)}>
          {isPending && <Spinner />}
          {verb}
        </Button>
      </div>
      <Failure error={error} />
      {data && <Warnings texts={data.notices} />}
    </li>
  );
}

function ago(time: string, now: number): string {
  const since = age(time, now);
  return since === "now" ? "just now" : `${since} ago`;
}

function FromExport({ dir }: { dir: string }) {
  const field = useRef<HTMLInputElement>(null);
  const { start, data, error, isPending } = useImport(async (file: File) => {
    if (file.size > mostExportMiB << 20) {
      throw new Error(`The browser can send ${mostExportMiB} MiB at most. Use \`reins import FILE\` instead.`);
    }
    return { dir, export: (await upload(file)).data };
  });
  return (
    <section className="import-section" aria-labelledby="import-export">
      <h2 id="import-export" className="page-label">
        From another machine
      </h2>
      <p className="page-lead">
        <Prose text="Make a file there with `reins sessions export SESSION --format json`. It brings the conversation into this folder, and none of its permissions." />
      </p>
      <Button aria-busy={isPending} onClick={() => field.current?.click()}>
        {isPending ? <Spinner /> : <FileUp />}
        Choose an export
      </Button>
      <input
        ref={field}
        type="file"
        accept=".json,application/json"
        hidden
        onChange={({ target }) => {
          const file = target.files?.[0];
          target.value = ""; // so that the same file can be chosen again
          if (file) start(file);
        }}
      />
      <Failure error={error} />
      {data && data.notices.length > 0 && (
        <>
          <Warnings texts={data.notices} />
          <Link to={sessionPath(data.session.id)} className="button" data-variant="primary">
            Open it, with {count(data.runs, "new turn")}
          </Link>
        </>
      )}
    </section>
  );
}

function Warnings({ texts }: { texts: string[] }) {
  return Array.from(new Set(texts), (text) => (
    <Callout key={text} tone="warning">
      <Prose text={text} />
    </Callout>
  ));
}
