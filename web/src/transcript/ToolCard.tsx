import { use, useMemo } from "react";
import { CodeBlock } from "../markdown/CodeBlock.tsx";
import { LongText, marked } from "../markdown/LongText.tsx";
import { clean, cleanOutput, oneLine } from "../markdown/text.ts";
import type { ItemOf, Tool } from "../session/model.ts";
import { Badge } from "../ui/Badge.tsx";
import { CopyButton } from "../ui/CopyButton.tsx";
import { Spinner } from "../ui/Spinner.tsx";
import { Diff, DiffStat } from "./Diff.tsx";
import { describe, inputOf } from "./describe.ts";
import { Fold, LoadWhole } from "./Fold.tsx";
import { Grants, Outcome, Reason } from "./Outcome.tsx";
import { ScopeContext, useWhole } from "./scope.ts";
import { parseDiff } from "./unified.ts";

const diffLines = 16;
const liveLines = 8;
const maxCopied = 1_000_000;

interface Props {
  /** It has no state if only its approval is in this log. */
  item: Pick<ItemOf<"tool">, "key" | "tool"> & Partial<ItemOf<"tool">>;
  approval?: ItemOf<"request">;
}

export function ToolCard({ item, approval }: Props) {
  const { dir } = use(ScopeContext);
  const start = useWhole<"tool.started">(item.startCut);
  const end = useWhole<"tool.completed">(item.endCut);
  const tool: Tool = { ...item.tool, ...start.data, ...end.data };
  const diff = tool.diff || approval?.request.tool?.diff;
  const files = useMemo(() => (diff ? parseDiff(diff) : []), [diff]);
  const { icon: Icon, verb, object, literal } = describe(tool, dir);

  const resolution = approval?.resolution;
  const refused = resolution?.decision === "deny" || resolution?.decision === "expired";
  const [running, failed] = [item.state === "running", item.state === "failed" && !refused];
  const edited = files.length > 0 && item.state !== "failed" && !refused;
  const input = tool.command || files.length > 0 || tool.kind === "read" ? "" : inputOf(tool);
  const output = refused || (edited && !tool.command) ? "" : (tool.output ?? "");
  const subject = tool.command || (files.length > 0 || input ? "" : object);
  const Detail = literal ? "code" : "span";
  return (
    <Fold
      id={item.key}
      icon={running ? <Spinner label="Running" /> : <Icon data-failed={failed || undefined} />}
      label={oneLine(approval?.request.agent ? `${approval.request.agent}: ${verb}` : verb)}
      detail={<Detail className="fold-detail truncate">{oneLine(object)}</Detail>}
      open={(edited && item.state !== undefined) || (running && output !== "")}
      aside={
        <>
          {edited && !end.partial && <DiffStat files={files} />}
          {approval && <Outcome item={approval} />}
          {failed && <Badge tone="danger">{tool.exit_code ? `Exit ${tool.exit_code}` : "Failed"}</Badge>}
        </>
      }
    >
      {input && <CodeBlock code={input} language="json" />}
      {(subject || output) && (
        <div className="console">
          {subject && (
            <pre className="console-command exact" data-prompt={tool.command ? "$" : undefined}>
              <LongText text={subject} draw={marked} />
            </pre>
          )}
          {running ? <LiveOutput text={output} /> : item.state && !refused && <Output text={output} />}
        </div>
      )}
      {files.length > 0 && (
        <Diff id={item.key} files={files} fold={diffLines} named={!tool.command && tool.paths?.length === 1} />
      )}
      <Reason resolution={resolution} />
      {approval && <Grants item={approval} />}
      <LoadWhole of={[start, end]} />
    </Fold>
  );
}

function LiveOutput({ text }: { text: string }) {
  const lines = cleanOutput(text.slice(-4000)).trimEnd().split("\n");
  return <pre className="console-output">{lines.slice(-liveLines).join("\n") || "No output yet"}</pre>;
}

function Output({ text }: { text: string }) {
  if (!/\S/.test(text)) return <p className="console-output muted">No output</p>;
  return (
    <div className="console-result">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and a keyboard must be able to */}
      <pre className="console-output" tabIndex={0}>
        <LongText text={text.trimEnd()} draw={cleanOutput} />
      </pre>
      {text.length <= maxCopied && <CopyButton text={clean(text)} label="Copy output" />}
    </div>
  );
}
