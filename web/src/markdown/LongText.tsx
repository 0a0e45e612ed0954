// biome-ignore-all lint/suspicious/noArrayIndexKey: these parts have no identity but their place
import { memo, type ReactNode, useState } from "react";
import { Button } from "../ui/Button.tsx";
import { Prose } from "../ui/Prose.tsx";
import { clean, reveal, spell, splitAtUnseen } from "./text.ts";
import "./markdown.css";

const pieceSize = 8000;
const step = 4_000_000;
const maxMarks = 200;

type Draw = (text: string) => ReactNode;

/** Plain text of any length. The browser lays out only the pieces that are near the screen. */
export function LongText({ text, draw = clean, first = step }: { text: string; draw?: Draw; first?: number }) {
  const [limit, setLimit] = useState(first);
  if (text.length <= Math.min(pieceSize, limit)) return draw(text);
  const pieces: ReactNode[] = [];
  let at = 0;
  while (at < Math.min(text.length, limit)) {
    const end = pieceEnd(text, at, Math.min(pieceSize, limit));
    pieces.push(<Piece key={at} text={text.slice(at, end)} draw={draw} />);
    at = end;
  }
  return (
    <>
      {pieces}
      {at < text.length && (
        <Button size="small" className="text-more" aria-expanded={false} onClick={() => setLimit(at + step)}>
          Show more ({(text.length - at).toLocaleString("en")} characters left)
        </Button>
      )}
    </>
  );
}

const Piece = memo(({ text, draw }: { text: string; draw: Draw }) => <span className="text-piece">{draw(text)}</span>);

/** A piece ends with a line if it can, or else with a word, and never in the middle of a character. */
function pieceEnd(text: string, start: number, size: number): number {
  if (start + size >= text.length) return text.length;
  const piece = text.slice(start, start + size);
  const length = piece.lastIndexOf("\n") + 1 || piece.lastIndexOf(" ") + 1;
  return start + (length || (piece.isWellFormed() ? size : size - 1));
}

/** Draws a message of Reins's own, which may quote a harness. */
export const prose = (text: string) => <Prose text={clean(text)} />;

/** Draws text that a person must judge, with a mark for each character that cannot be seen. */
export function marked(text: string): ReactNode {
  const parts = splitAtUnseen(text);
  if (parts.length > 2 * maxMarks) return reveal(text);
  return parts.map((part, i) =>
    i % 2 === 0 ? (
      part
    ) : (
      <mark key={i} className="unseen" title="A character that cannot be seen">
        {spell(part)}
      </mark>
    ),
  );
}
