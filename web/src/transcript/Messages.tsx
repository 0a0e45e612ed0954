import { Brain, CornerDownRight } from "lucide-react";
import { LongText } from "../markdown/LongText.tsx";
import { Markdown } from "../markdown/Markdown.tsx";
import { oneLine } from "../markdown/text.ts";
import type { ItemOf } from "../session/model.ts";
import { Button } from "../ui/Button.tsx";
import { FileView } from "./File.tsx";
import { Fold, LoadWhole } from "./Fold.tsx";
import { duration } from "./format.ts";
import { useKept, useWhole } from "./scope.ts";

/** A long prompt is folded, so that a pasted log does not push the answer away. */
const isLong = (text: string) => text.length > 1500 || text.split("\n").length > 16;

export function UserMessage({ item }: { item: ItemOf<"user"> }) {
  const whole = useWhole<"message.user">(item.cut);
  const { text, attachments = [] } = whole.data ?? item;
  const [open = false, setOpen] = useKept<boolean>(`${item.key}/open`);
  const long = isLong(text);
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
        <div
          className="prompt-text plain-text"
          data-folded={long && !open}
          title={new Date(item.time).toLocaleString()}
        >
          <LongText text={text} />{" "}
        </div>
      )}
      {long && (
        <Button variant="ghost" size="small" aria-expanded={open} onClick={() => setOpen(!open)}>
          {open ? "Show less" : "Show all"}
        </Button>
      )}
      {open && <LoadWhole of={[whole]} />}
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
