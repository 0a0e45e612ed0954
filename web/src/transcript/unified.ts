import { diffWordsWithSpace } from "diff";

export interface DiffLine {
  /** A note is a line that is not of the file, such as "\ No newline at end of file". */
  type: "same" | "added" | "removed" | "note";
  text: string;
  before?: number;
  after?: number;
}

export interface Hunk {
  /** Its "@@" line, if it has one. */
  header: string;
  lines: DiffLine[];
}

export interface FileDiff {
  /** Empty if the file is new, or the diff does not say. */
  from: string;
  /** Empty if the file is deleted, or the diff does not say. */
  to: string;
  hunks: Hunk[];
  added: number;
  removed: number;
}

/**
 * Reads a unified diff. Harnesses also send patches with no line numbers, and with counts that are wrong, and a
 * person approves what this returns: so it never fails, and keeps what it does not understand as a note.
 */
export function parseDiff(diff: string): FileDiff[] {
  const lines = diff.replace(/\n$/, "").split("\n");
  const files: FileDiff[] = [];
  let before: number | undefined;
  let after: number | undefined;
  // While a hunk has lines to come, "--- " is a removed line that begins with "-- ".
  let owed = 0;

  function open(from: string, to: string): FileDiff {
    const file = { from, to, hunks: [], added: 0, removed: 0 };
    files.push(file);
    before = after = undefined;
    return file;
  }

  for (let i = 0; i < lines.length; i++) {
    const [line = "", next = ""] = [lines[i], lines[i + 1]];
    if (owed <= 0 && line.startsWith("--- ") && next.startsWith("+++ ")) {
      open(...namesOf(line.slice(4), next.slice(4)));
      i++;
      continue;
    }
    if (owed <= 0 && preamble.test(line) && lines.slice(i + 1, i + 4).some((l) => l.startsWith("--- "))) continue;

    const file = files.at(-1) ?? open("", "");
    if (line.startsWith("@@")) {
      const range = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(line);
      [before, after] = range ? [Number(range[1]), Number(range[3])] : [];
      owed = range ? Number(range[2] ?? 1) + Number(range[4] ?? 1) : 0;
      file.hunks.push({ header: line, lines: [] });
      continue;
    }
    if (file.hunks.length === 0) {
      file.hunks.push({ header: "", lines: [] });
      if (file.to && !file.from) after = 1;
    }
    const type = types[line[0] ?? " "] ?? "note";
    const parsed: DiffLine = { type, text: type === "note" ? line : line.slice(1) };
    if (type === "same" || type === "removed") {
      if (before !== undefined) parsed.before = before++;
      owed--;
    }
    if (type === "same" || type === "added") {
      if (after !== undefined) parsed.after = after++;
      owed--;
    }
    if (type === "added" || type === "removed") file[type]++;
    file.hunks.at(-1)?.lines.push(parsed);
  }
  return files;
}

const types: Record<string, DiffLine["type"]> = { " ": "same", "+": "added", "-": "removed" };
const preamble = /^(diff --git |index [0-9a-f]+\.\.|Index: |={20,}$)/;

function namesOf(...labels: [string, string]): [string, string] {
  const [from = "", to = ""] = labels.map((label) => (label === "/dev/null" ? "" : label));
  const asGit = (!from || from.startsWith("a/")) && (!to || to.startsWith("b/"));
  return asGit ? [from.slice(2), to.slice(2)] : [from, to];
}

export type Range = [start: number, end: number];

const maxCompared = 500;

/** Finds the words that changed in each line that was edited, as against replaced. */
export function changedWords(lines: DiffLine[]): Map<DiffLine, Range[]> {
  const changed = new Map<DiffLine, Range[]>();
  let removed: DiffLine[] = [];
  let previous: DiffLine["type"] = "same";
  for (const line of lines) {
    if (line.type === "note") continue;
    if (line.type === "same" || (line.type === "removed" && previous !== "removed")) removed = [];
    if (line.type === "removed") removed.push(line);
    previous = line.type;
    const old = line.type === "added" ? removed[0] : undefined;
    const ranges = old && compare(old.text, line.text);
    if (!old || !ranges) continue;
    removed.shift();
    changed.set(old, ranges[0]).set(line, ranges[1]);
  }
  return changed;
}

function compare(before: string, after: string): [Range[], Range[]] | undefined {
  const longest = Math.max(before.trim().length, after.trim().length);
  const changes = longest <= maxCompared && diffWordsWithSpace(before, after, { maxEditLength: 40 });
  if (!changes) return undefined;
  const kept = changes.reduce((sum, c) => sum + (c.added || c.removed ? 0 : c.value.trim().length), 0);
  if (kept < longest * 0.4) return undefined;

  const rangesWithout = (other: "added" | "removed") => {
    const ranges: Range[] = [];
    let at = 0;
    for (const change of changes.filter((c) => !c[other])) {
      const [last, end] = [ranges.at(-1), at + change.value.length];
      if (change.added || change.removed) {
        if (last && at - last[1] <= 1) last[1] = end;
        else ranges.push([at, end]);
      }
      at = end;
    }
    return ranges;
  };
  return [rangesWithout("added"), rangesWithout("removed")];
}
