import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { CodeBlock } from "../markdown/CodeBlock.tsx";
import { LongText, prose } from "../markdown/LongText.tsx";
import { Markdown } from "../markdown/Markdown.tsx";
import { oneLine } from "../markdown/text.ts";
import { facts } from "../transcript/format.ts";
import { Callout } from "../ui/Callout.tsx";
import { sentence } from "../ui/Prose.tsx";
import { asText } from "./inputs.ts";
import type { Flow } from "./steps.ts";

/** What went into a flow, and what came of it. */
export function Overview({ flow }: { flow: Flow }) {
  const { state, error, text, output } = flow;
  const inputs = Object.entries(flow.inputs ?? {});
  return (
    <div className="flow-overview">
      {state === "failed" && (
        <Callout tone="danger">
          <LongText text={error ?? "The flow failed."} draw={prose} first={1000} />
        </Callout>
      )}
      {state === "queued" && flow.reason && <Callout tone="info">{prose(sentence(flow.reason))}</Callout>}
      {state === "interrupted" && (
        <Callout tone="warning">
          The process that ran this flow has ended. Resume it to go on from where it was.
        </Callout>
      )}
      {inputs.length > 0 && (
        <Part title="Inputs" glimpse={facts(...inputs.map(([name, value]) => `${name}: ${asText(value)}`))}>
          <dl>
            {inputs.map(([name, value]) => (
              <div key={name}>
                <dt>{name}</dt>
                <dd className="plain-text">
                  <LongText text={asText(value)} first={2000} />
                </dd>
              </div>
            ))}
          </dl>
        </Part>
      )}
      {state === "completed" && (text || output !== undefined) && (
        <Part title="Result" glimpse={text || asText(output)} open>
          <Answer text={text} output={output} />
        </Part>
      )}
    </div>
  );
}

export function Answer({ text, output }: { text?: string; output?: unknown }) {
  if (output !== undefined && typeof output !== "string") {
    return <CodeBlock code={JSON.stringify(output, null, 2)} language="json" />;
  }
  return <Markdown text={output ?? text ?? ""} />;
}

function Part({
  title,
  glimpse,
  open,
  children,
}: {
  title: string;
  glimpse: string;
  open?: boolean;
  children: ReactNode;
}) {
  return (
    <details open={open} aria-label={title}>
      <summary>
        <ChevronRight />
        <strong>{title}</strong>
        <span className="muted truncate">{oneLine(glimpse)}</span>
      </summary>
      <div>{children}</div>
    </details>
  );
}
