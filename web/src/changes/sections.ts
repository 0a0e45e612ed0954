import type { Schemas } from "#client";
import { type FileDiff, parseDiff } from "../transcript/unified.ts";

export type FileChange = Schemas["FileChange"];

/** What a patch says of one file. */
export interface Section {
  /** Two, if a file has become a link or a link a file. */
  diffs: FileDiff[];
  /** A change of mode, in words. */
  mode?: string;
}

/** Splits a patch of git's, and returns a way to find a file in it. A patch that was cut short lacks some. */
export function sectionsOf(patch: string): (file: FileChange) => Section | undefined {
  const texts = Map.groupBy(`\n${patch}`.split("\ndiff --git ").slice(1), (text) =>
    unquote(text.split("\n", 1)[0] ?? ""),
  );
  return ({ path, from = path }) => {
    const parts = texts.get(`a/${from} b/${path}`);
    if (!parts) return undefined;
    const mode = /^new mode (\d+)$/m.exec(parts[0]?.split("\n@@", 1)[0] ?? "")?.[1];
    return {
      diffs: parts.flatMap((text) => hunksOf(text).map((diff) => ({ ...diff, from: path, to: path }))),
      mode: mode && (mode === "100755" ? "Now executable" : "No longer executable"),
    };
  };
}

function hunksOf(section: string): FileDiff[] {
  const start = section.indexOf("\n@@");
  return start < 0 ? [] : parseDiff(section.slice(start + 1));
}

const escapes: Record<string, string> = { a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r" };

/** git writes a name with unusual bytes as a string of C. */
function unquote(header: string): string {
  return header.replace(/"((?:[^"\\]|\\.)*)"/g, (_, name: string) =>
    name.replace(/(?:\\[0-7]{3})+|\\(.)/g, (octals, letter?: string) => {
      if (letter) return escapes[letter] ?? letter;
      return new TextDecoder().decode(Uint8Array.from(octals.slice(1).split("\\"), (byte) => Number.parseInt(byte, 8)));
    }),
  );
}
