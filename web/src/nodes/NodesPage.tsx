import { useMutation } from "@tanstack/react-query";
import { Server } from "lucide-react";
import { reins, useServer } from "../app/api.ts";
import { Header } from "../app/Frame.tsx";
import { age } from "../sessions/projects.ts";
import { facts } from "../transcript/format.ts";
import { Badge } from "../ui/Badge.tsx";
import { Button } from "../ui/Button.tsx";
import { Empty } from "../ui/Empty.tsx";
import { Failure } from "../ui/Failure.tsx";
import { useNow } from "../ui/hooks.ts";
import { toast } from "../ui/Toasts.tsx";
import { isAlive, isUp, type Node, refreshNodes, states, useNodes } from "./queries.ts";
import "../styles/page.css";
import "./nodes.css";

export default function NodesPage() {
  const { node: clustered } = useServer();
  const { data: nodes, error, refetch } = useNodes(2000);
  return (
    <>
      <Header title="Nodes" />
      {clustered ? (
        <div className="page">
          <p className="page-lead">
            These servers share one database. One that is draining finishes what it has, and its sessions move to
            another with their next prompt.
          </p>
          <Failure error={error} retry={refetch} />
          {nodes && (
            <ul className="page-list" aria-label="Nodes">
              {nodes.map((node) => (
                <Row key={node.name} node={node} />
              ))}
            </ul>
          )}
        </div>
      ) : (
        <Empty icon={Server} title="This server is in no cluster">
          <p>
            A cluster is several <code>reins serve</code> with the same <code>--database</code>.
          </p>
        </Empty>
      )}
    </>
  );
}

function Row({ node }: { node: Node }) {
  const { name, labels, harnesses, load, capacity } = node;
  const { label, tone } = states[node.state];
  const { read_only: readOnly } = useServer();
  const alive = isAlive(node);
  const since = age(alive ? node.started : node.seen, useNow());
  return (
    <li className="page-row">
      <div>
        <p className="node-name">
          <strong>{name}</strong>
          <span role="status">
            <Badge tone={tone}>{label}</Badge>
          </span>
          {labels.map((word) => (
            <Badge key={word}>{word}</Badge>
          ))}
        </p>
        {alive && (
          <p>
            {facts(
              `${load} at work`,
              `takes ${capacity} ${capacity === 1 ? "flow" : "flows"} at once`,
              `has ${harnesses.join(", ") || "no harness"} ready`,
              node.scripted && "scripted model",
            )}
          </p>
        )}
        <p className="muted">
          {facts(
            node.url,
            node.version,
            `${alive ? "started" : "last seen"} ${since === "now" ? "just now" : `${since} ago`}`,
          )}
        </p>
      </div>
      {!readOnly && <Action node={node} />}
    </li>
  );
}

function Action({ node }: { node: Node }) {
  const path = { name: node.name };
  const verb = isUp(node) ? "Drain" : isAlive(node) ? "Undrain" : "Forget";
  const { mutate, isPending } = useMutation({
    mutationFn: async () =>
      verb === "Forget"
        ? reins.delete("/v1/nodes/{name}", { path })
        : reins.post(verb === "Drain" ? "/v1/nodes/{name}/drain" : "/v1/nodes/{name}/undrain", { path }),
    onError: toast,
    onSettled: refreshNodes,
  });
  return (
    <Button
      size="small"
      aria-label={`${verb} ${node.name}`}
      onClick={({ detail }) => detail < 2 && !isPending && mutate()}
    >
      {verb}
    </Button>
  );
}
