import { ShieldQuestion } from "lucide-react";
import { use, useMemo } from "react";
import { LongText, marked } from "../markdown/LongText.tsx";
import { oneLine, reveal } from "../markdown/text.ts";
import type { Request, Tool } from "../session/model.ts";
import { Button } from "../ui/Button.tsx";
import { Diff } from "./Diff.tsx";
import { inputOf } from "./describe.ts";
import { count, relative } from "./format.ts";
import { Grants } from "./Outcome.tsx";
import { Refusal, RequestCard, useAnswering } from "./RequestCard.tsx";
import { ScopeContext } from "./scope.ts";
import { parseDiff } from "./unified.ts";

const diffLines = 200;

function titleOf({ kind, name, paths = [] }: Tool): string {
  const files = paths.length > 1 ? `these ${count(paths.length, "file")}` : "this file";
  switch (kind) {
    case "shell":
      return "Run this command?";
    case "edit":
      return `Change ${files}?`;
    case "read":
      return "Read this?";
    case "fetch":
      return "Fetch this from the web?";
    default:
      return `Call ${name && name !== kind ? oneLine(reveal(name), 100) : "this tool"}?`;
  }
}

/** Shows all that would be allowed, with nothing cut or hidden. It cannot be allowed until it is whole. */
export function Approval({ request, tool, whole }: { request: Request; tool: Tool; whole: boolean }) {
  const { dir } = use(ScopeContext);
  const answering = useAnswering(request);
  const files = useMemo(() => (tool.diff ? parseDiff(tool.diff) : []), [tool.diff]);

  const inDiff = new Set(files.flatMap(({ from, to }) => [relative(from, dir), relative(to, dir)]));
  const paths = (tool.paths ?? []).map((path) => relative(path, dir)).filter((path) => !inDiff.has(path));
  const explained = tool.kind === "edit" ? files.length > 0 : tool.command || tool.url || paths.length > 0;
  const input = explained && tool.kind !== "other" ? "" : inputOf(tool);
  const subjects = Object.entries({ command: tool.command, url: tool.url, paths: paths.join("\n"), input });
  const allow = (decision: "once" | "session" | "always") => ({
    disabled: !whole,
    onClick: () => answering.send({ decision }),
  });
  return (
    <RequestCard request={request} kind="Approval" icon={ShieldQuestion} title={titleOf(tool)} answering={answering}>
      {tool.title && ![tool.command, tool.name].includes(tool.title) && files.length === 0 && (
        <p className="request-note">{marked(tool.title)}</p>
      )}
      {subjects.map(
        ([name, text]) =>
          text && (
            <div key={name} className="console">
              <pre className="console-command exact" data-prompt={name === "command" ? "$" : undefined}>
                <LongText text={text} draw={marked} />
              </pre>
              <Extent text={text} />
            </div>
          ),
      )}
      {files.length > 0 && <Diff id={request.id} files={files} fold={diffLines} />}
      <div className="request-actions">
        <Button variant="primary" {...allow("once")}>
          Allow once
        </Button>
        {request.grants?.length ? (
          <>
            <Button {...allow("session")}>Allow for this session</Button>
            <Button {...allow("always")}>Always allow</Button>
          </>
        ) : null}
        <Refusal request={request} answering={answering} hint="Reason to deny (optional)">
          <Button type="submit">Deny</Button>
        </Refusal>
      </div>
      <Grants item={{ request }} />
    </RequestCard>
  );
}

/** The start of a long text may be off the screen, where its end alone would look like all of it. */
function Extent({ text }: { text: string }) {
  const lines = text.split("\n").length;
  if (lines <= 10 && text.length <= 500) return null;
  return (
    <p className="console-output muted">
      {count(lines, "line")} and {count(text.length, "character")} in all
    </p>
  );
}
