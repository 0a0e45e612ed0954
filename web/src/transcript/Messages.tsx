import { Brain, CornerDownRight } from "lucide-react";
import { LongText } from "../markdown/LongText.tsx";
import { Markdown } from "../markdown/Markdown.tsx";
import { oneLine } from "../markdown/text.ts";
import type { ItemOf } from "../session/model.ts";
import { FileView } from "./File.tsx";
import { Fold, LoadWhole } from "./Fold.tsx";
import { duration } from "./format.ts";
import { useWhole } from "./scope.ts";

/** How much of a prompt is shown at first: a pasted log should not push the answer away. */
const promptStart = 2000;

export function UserMessage({ item }: { item: ItemOf<"user"> }) {
  const whole = useWhole<"message.user">(item.cut);
  const { text, attachments = [] } = whole.data ?? item;
  return (
    <div className="prompt">
      {item.steering && (
        <span className="prompt-mark">
          <CornerDownRight /> Steered the run
        </span>
      )}
      {attachments.length > 0 && (
        <div className="prompt-files">
          {attachments.map((file) => (
            <FileView key={file.blob} file={file} />
          ))}
        </div>
      )}
      {text && (
        <div className="prompt-text plain-text" title={new Date(item.time).toLocaleString()}>
          <LongText text={text} first={promptStart} />
        </div>
      )}
      <LoadWhole of={[whole]} />
    </div>
  );
}

export function AssistantMessage({ item }: { item: ItemOf<"message"> }) {
  const whole = useWhole<"message.completed">(item.cut);
  return (
    <>
      <Markdown text={whole.data?.text ?? item.text} />
      <LoadWhole of={[whole]} />
    </>
  );
}

export function Thought({ item, live }: { item: ItemOf<"thought">; live?: boolean }) {
  const time = duration(item.from, item.to);
  const lines = (live ? item.text.slice(-2000) : item.text.slice(0, 300)).trim().split("\n");
  const glimpse = lines.at(live ? -1 : 0)?.replaceAll("**", "");
  return (
    <Fold
      id={item.key}
      icon={<Brain />}
      label={live ? "Thinking" : time ? `Thought for ${time}` : "Thought"}
      detail={
        <span className="fold-detail truncate" aria-hidden>
          {oneLine(glimpse ?? "")}
        </span>
      }
    >
      <div className="thought">
        <Markdown text={item.text} />
      </div>
    </Fold>
  );
}
