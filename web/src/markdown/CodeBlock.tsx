// biome-ignore-all lint/suspicious/noArrayIndexKey: these parts have no identity but their place
import { memo } from "react";
import { CopyButton } from "../ui/CopyButton.tsx";
import { type Line, useHighlight } from "./highlight.ts";
import { LongText } from "./LongText.tsx";
import { clean } from "./text.ts";
import "./markdown.css";

export function CodeBlock({ code: raw, language }: { code: string; language: string }) {
  const code = clean(raw);
  const lines = useHighlight(code, language.toLowerCase());
  const done = lines.reduce((sum, line) => line.reduce((n, span) => n + span.text.length, sum + 1), 0);
  return (
    <div className="code-block">
      <div className="code-block-head">
        <span className="truncate">{language || "text"}</span>
        <CopyButton text={code} label="Copy code" />
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and a keyboard must be able to */}
      <pre tabIndex={0}>
        <code>
          <Highlighted lines={lines} more={done <= code.length} />
          <LongText text={code.slice(done)} />
        </code>
      </pre>
    </div>
  );
}

const Highlighted = memo(({ lines, more }: { lines: Line[]; more: boolean }) =>
  lines.map((line, i) => [
    line.map(({ text, scope }, j) =>
      scope ? (
        <span key={j} data-scope={scope}>
          {text}
        </span>
      ) : (
        text
      ),
    ),
    (more || i < lines.length - 1) && "\n",
  ]),
);
