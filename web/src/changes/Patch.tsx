import { ChevronRight } from "lucide-react";
import { useMemo, useState } from "react";
import { marked } from "../markdown/LongText.tsx";
import { Diff, DiffStat } from "../transcript/Diff.tsx";
import { count } from "../transcript/format.ts";
import { ScopeContext } from "../transcript/scope.ts";
import { Badge } from "../ui/Badge.tsx";
import { Button } from "../ui/Button.tsx";
import { type FileChange, type Section, sectionsOf } from "./sections.ts";
import "./patch.css";

/** Files start open until this many changed lines are on show. */
const linesAtFirst = 400;
const filesInStep = 200;

/** The files that differ between two states of a repository, each opening on its lines. */
export function Patch({ diff: { files, patch } }: { diff: { files: FileChange[]; patch: string } }) {
  const find = useMemo(() => sectionsOf(patch), [patch]);
  const [scope] = useState(() => ({ session: "", dir: "", memory: new Map<string, unknown>() }));
  const [limit, setLimit] = useState(filesInStep);
  let lines = 0;
  return (
    <ScopeContext value={scope}>
      <ul className="patch">
        {files.slice(0, limit).map((file) => {
          lines += file.added + file.removed;
          return <File key={file.path} file={file} find={find} open={files.length === 1 || lines <= linesAtFirst} />;
        })}
      </ul>
      {files.length > limit && (
        <Button size="small" onClick={() => setLimit(limit + filesInStep)}>
          Show more of {count(files.length, "file")}
        </Button>
      )}
    </ScopeContext>
  );
}

const statuses = { added: "New", deleted: "Deleted", renamed: "Moved", modified: "" };

function File(props: { file: FileChange; find: (file: FileChange) => Section | undefined; open: boolean }) {
  const { file, find } = props;
  const [open = props.open && file.added + file.removed > 0, setOpen] = useState<boolean>();
  const section = useMemo(() => (open ? find(file) : undefined), [open, find, file]);
  const status = statuses[file.status];
  return (
    <li className="patch-file">
      <button type="button" className="patch-head" aria-expanded={open} onClick={() => setOpen(!open)}>
        <ChevronRight />
        <code className="exact">{marked(file.from ? `${file.from} → ${file.path}` : file.path)}</code>
        {status && <Badge tone={file.status === "deleted" ? "danger" : "neutral"}>{status}</Badge>}
        {file.binary && <Badge>Binary</Badge>}
        <DiffStat files={[file]} />
      </button>
      {open && <Lines file={file} section={section} />}
    </li>
  );
}

function Lines({ file, section }: { file: FileChange; section?: Section }) {
  if (!section) return <p className="patch-note">The change is too large to show here.</p>;
  const { diffs, mode } = section;
  const empty = file.binary ? "A binary file has no lines to show" : "No line has changed";
  const note = mode ?? (diffs.length === 0 && empty);
  return (
    <>
      {note && <p className="patch-note">{note}.</p>}
      {diffs.map((diff, half) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: the halves have no identity but their place
        <Diff key={half} id={`${file.path}/${half}`} files={[diff]} fold={linesAtFirst} named />
      ))}
    </>
  );
}
