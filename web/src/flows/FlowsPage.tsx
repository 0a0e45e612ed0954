import { ChevronRight, Workflow } from "lucide-react";
import { useServer } from "../app/api.ts";
import { Header } from "../app/Frame.tsx";
import { flowPath, Link } from "../app/router.tsx";
import { prose } from "../markdown/LongText.tsx";
import { oneLine } from "../markdown/text.ts";
import { NodePicker } from "../nodes/NodePicker.tsx";
import { age, folderName, fromHome, projectOf } from "../sessions/projects.ts";
import { WorkspacePicker } from "../sessions/WorkspacePicker.tsx";
import { count, facts, relative, spent } from "../transcript/format.ts";
import { Badge } from "../ui/Badge.tsx";
import { Button } from "../ui/Button.tsx";
import { cell, useCell } from "../ui/cell.ts";
import { Empty } from "../ui/Empty.tsx";
import { Failure } from "../ui/Failure.tsx";
import { useNow } from "../ui/hooks.ts";
import { StateBadge } from "./figures.tsx";
import { type FlowFile, useFlowFiles, useFlowRuns } from "./queries.ts";
import { StartForm } from "./StartForm.tsx";
import "../styles/page.css";
import "./flows.css";

const workspace = cell("");

/** A workspace's flows, to start one, and the runs of all. */
export default function FlowsPage() {
  const server = useServer();
  const dir = useCell(workspace) || server.dir;
  const { data: files, error, refetch } = useFlowFiles(dir);
  return (
    <>
      <Header title="Flows">
        <NodePicker />
      </Header>
      <div className="page">
        <section className="flow-files" aria-label="Flow files">
          <h2>
            Flows in <WorkspacePicker dir={dir} onChange={workspace.set} />
          </h2>
          <Failure error={error} retry={refetch} />
          {files && (
            <div className="page-list page-links">
              {files.map((file) => (
                <File key={`${dir} ${file.path}`} file={file} dir={dir} />
              ))}
              {files.length === 0 && (
                <Empty icon={Workflow} title="No flows yet">
                  <p>
                    A flow is a YAML file in <code>.reins/flows</code> that chains agents, commands and your approvals.
                    Run <code>reins init</code> in this project for three examples.
                  </p>
                </Empty>
              )}
            </div>
          )}
        </section>
        <Runs />
      </div>
    </>
  );
}

function File({ file, dir }: { file: FlowFile; dir: string }) {
  const { user_home: home } = useServer();
  const { name, path, description = "", problems = [] } = file;
  const short = (path: string) => fromHome(relative(path, dir), home);
  return (
    <details name="flow">
      <summary>
        <strong className="truncate">{name}</strong>
        {problems.length > 0 && <Badge tone="danger">{count(problems.length, "problem")}</Badge>}
        <ChevronRight />
        <span className="muted">{oneLine(description) || short(path)}</span>
      </summary>
      {problems.length > 0 ? (
        <ul className="flow-problems">
          {problems.map(({ path, line, message }) => (
            <li key={`${path}:${line}:${message}`}>
              <code>
                {short(path)}:{line}
              </code>{" "}
              {prose(message)}
            </li>
          ))}
        </ul>
      ) : (
        <StartForm file={file} dir={dir} source={short(path)} />
      )}
    </details>
  );
}

function Runs() {
  const { data: runs, error, refetch, hasNextPage, fetchNextPage } = useFlowRuns();
  const now = useNow();
  if (!runs?.length) return <Failure error={error} retry={refetch} />;
  return (
    <section aria-label="Recent runs">
      <h2 className="page-label">Recent runs</h2>
      <ul className="page-list page-links">
        {runs.map((run) => (
          <li key={run.id}>
            <Link to={flowPath(run.id)}>
              <strong className="truncate">{run.name}</strong>
              <StateBadge state={run.state} />
              <span className="truncate muted">
                {facts(
                  folderName(projectOf(run)),
                  run.node && `on ${run.node}`,
                  spent(run.usage),
                  oneLine(run.error ?? run.reason ?? ""),
                )}
              </span>
              <time className="muted" dateTime={run.updated}>
                {age(run.updated, now)}
              </time>
            </Link>
          </li>
        ))}
      </ul>
      {hasNextPage && (
        <Button size="small" variant="ghost" onClick={() => fetchNextPage({ cancelRefetch: false })}>
          Show older runs
        </Button>
      )}
    </section>
  );
}
