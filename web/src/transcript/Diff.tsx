// biome-ignore-all lint/suspicious/noArrayIndexKey: these parts have no identity but their place
import { memo, type ReactNode, use, useMemo } from "react";
import { type Line, languageOf, useHighlight } from "../markdown/highlight.ts";
import { LongText, marked } from "../markdown/LongText.tsx";
import { Badge } from "../ui/Badge.tsx";
import { count, relative } from "./format.ts";
import { ScopeContext, useKept } from "./scope.ts";
import { changedWords, type DiffLine, type FileDiff, type Hunk, type Range } from "./unified.ts";
import "./diff.css";

const linesInStep = 500;
/** A fold that hides fewer lines than this is not worth its button. */
const slack = 6;
const longLine = 2000;

interface Props {
  id: string;
  files: FileDiff[];
  /** How many lines are shown at first. */
  fold: number;
  /** Leaves out the head of the only file, if all that it would say is a name that the caller has shown. */
  named?: boolean;
}

export const Diff = memo(({ id, files, fold, named }: Props) => {
  const [limit = fold, setLimit] = useKept<number>(`${id}/lines`);
  const { shown, left } = useMemo(() => take(files, limit), [files, limit]);
  return (
    <div className="diff">
      {shown.map((file, i) => (
        <div key={i} className="diff-file" data-numbers={numbersOf(file)}>
          {!(named && files.length === 1 && !changeOf(file)) && <FileHead file={file} />}
          {file.hunks.map((hunk, j) => (
            <HunkView key={j} hunk={hunk} first={j === 0} language={languageOf(file.to || file.from)} />
          ))}
        </div>
      ))}
      {left > 0 && (
        <button type="button" className="diff-more" aria-expanded={false} onClick={() => setLimit(limit + linesInStep)}>
          {left > linesInStep + slack
            ? `Show ${linesInStep} more of ${count(left, "line")}`
            : `Show ${count(left, "more line")}`}
        </button>
      )}
    </div>
  );
});

/** Returns the start of a diff, and how much is left. A file or a hunk without lines counts as one. */
function take(files: FileDiff[], limit: number): { shown: FileDiff[]; left: number } {
  const sizeOf = (hunk: Hunk) => hunk.lines.length || 1;
  const total = files.reduce((sum, file) => sum + (file.hunks.reduce((n, hunk) => n + sizeOf(hunk), 0) || 1), 0);
  if (total <= limit + slack) return { shown: files, left: 0 };
  const shown: FileDiff[] = [];
  let room = limit;
  for (const file of files) {
    if (room <= 0) break;
    const hunks: Hunk[] = [];
    for (const hunk of file.hunks) {
      if (room > 0) hunks.push({ ...hunk, lines: hunk.lines.slice(0, room) });
      room -= sizeOf(hunk);
    }
    if (hunks.length === 0) room--;
    shown.push({ ...file, hunks });
  }
  return { shown, left: total - limit };
}

/** How many columns of line numbers a file needs. */
function numbersOf({ hunks }: FileDiff): number {
  const has = (side: "before" | "after") => hunks.some((hunk) => hunk.lines.some((line) => line[side] !== undefined));
  return Number(has("before")) + Number(has("after"));
}

function changeOf({ from, to }: FileDiff) {
  if (from === to) return undefined;
  return from && to ? "Moved" : to ? "New" : "Deleted";
}

function FileHead({ file }: { file: FileDiff }) {
  const { dir } = use(ScopeContext);
  const change = changeOf(file);
  const names = [...new Set([file.from, file.to])].filter(Boolean).map((name) => relative(name, dir));
  if (names.length === 0) return null;
  return (
    <div className="diff-head">
      <code className="exact">{marked(names.join(" → "))}</code>
      {change && <Badge tone={change === "Deleted" ? "danger" : "neutral"}>{change}</Badge>}
      <DiffStat files={[file]} />
    </div>
  );
}

export function DiffStat({ files }: { files: { added: number; removed: number }[] }) {
  const sum = (side: "added" | "removed") => files.reduce((n, file) => n + file[side], 0);
  const [added, removed] = [sum("added"), sum("removed")];
  return (
    <span className="diff-stat">
      {added > 0 && <span data-tone="success">+{added}</span>}
      {removed > 0 && <span data-tone="danger">−{removed}</span>}
    </span>
  );
}

const signs = { same: "", added: "+", removed: "−", note: "" };

const HunkView = memo(({ hunk, first, language }: { hunk: Hunk; first: boolean; language: string }) => {
  const words = useMemo(() => changedWords(hunk.lines), [hunk]);
  const side = (type: DiffLine["type"]) => hunk.lines.filter((line) => line.type === "same" || line.type === type);
  const [before, after] = [side("removed"), side("added")];
  const old = useHighlight(before.map((line) => line.text).join("\n"), language);
  const current = useHighlight(after.map((line) => line.text).join("\n"), language);
  const spans = new Map([
    ...before.map((line, i) => [line, old[i]] as const),
    ...after.map((line, i) => [line, current[i]] as const),
  ]);
  const context = hunk.header.replace(/^@@( -[\d,]+ \+[\d,]+ @@)? ?/, "");
  return (
    <>
      {(!first || context) && <div className="diff-gap exact">⋯ {marked(context)}</div>}
      {hunk.lines.map((line, i) => (
        <div key={i} className="diff-line" data-type={line.type}>
          <span className="diff-number" data-number={line.before} aria-hidden />
          <span className="diff-number" data-number={line.after} aria-hidden />
          <span className="diff-sign">{signs[line.type]}</span>
          <code className="exact">{drawLine(line.text, spans.get(line), words.get(line))}</code>
        </div>
      ))}
    </>
  );
});

/** Draws a line with its syntax and its changed words, which overlap as they please. */
function drawLine(text: string, spans: Line | undefined, changed: Range[] = []): ReactNode {
  if (text.length > longLine) return <LongText text={text} draw={marked} first={longLine} />;
  const end = text.endsWith("\r") ? text.length - 1 : text.length;
  const parts: ReactNode[] = [];
  let at = 0;
  // The text comes from the diff itself, so a fault in a grammar can miscolour it but not change it.
  for (const span of [...(spans ?? []), { text, scope: "" }]) {
    const spanEnd = Math.min(at + span.text.length, end);
    while (at < spanEnd) {
      const range = changed.find(([, stop]) => stop > at);
      const inside = range !== undefined && range[0] <= at;
      const stop = Math.min(spanEnd, range?.[inside ? 1 : 0] ?? end);
      parts.push(
        <span key={at} data-scope={span.scope || undefined} data-changed={inside || undefined}>
          {marked(text.slice(at, stop))}
        </span>,
      );
      at = stop;
    }
  }
  if (end < text.length) parts.push(<span key="cr" className="diff-cr" title="Carriage return" />);
  return parts;
}
