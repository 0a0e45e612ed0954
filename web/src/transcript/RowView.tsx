import { PureComponent, type ReactNode } from "react";
import { Changed, Restored } from "./Changed.tsx";
import { FileView } from "./File.tsx";
import { Compaction, Notice, Switch } from "./Markers.tsx";
import { AssistantMessage, Thought, UserMessage } from "./Messages.tsx";
import { Plan } from "./Plan.tsx";
import { RequestView } from "./Request.tsx";
import type { Row } from "./rows.ts";
import { Ended, Working } from "./Status.tsx";
import { Subagent } from "./Subagent.tsx";
import { ToolCard } from "./ToolCard.tsx";

type Props = Omit<Row, "key">;

/** What a screen reader calls each kind of row. */
export const rowNames: Record<Row["item"]["kind"], string> = {
  user: "You",
  message: "Assistant",
  thought: "Reasoning",
  tool: "Tool call",
  request: "Request",
  agent: "Subagent",
  artifact: "Artifact",
  switch: "Switch",
  changes: "Changed files",
  restore: "Undo",
  compaction: "Compaction",
  notice: "Notice",
  plan: "Steps",
  working: "Status",
  ending: "End of run",
};

/** Draws a row, again only if it has changed. One that cannot be drawn does not take the conversation with it. */
export class RowView extends PureComponent<Props, { failed: boolean }> {
  override state = { failed: false };

  static getDerivedStateFromError = () => ({ failed: true });

  override render() {
    if (!this.state.failed) return draw(this.props);
    return (
      <p className="muted">
        This could not be shown. <code>reins events</code> prints it.
      </p>
    );
  }
}

function draw({ item, approval, task, live }: Props): ReactNode {
  switch (item.kind) {
    case "user":
      return <UserMessage item={item} />;
    case "message":
      return <AssistantMessage item={item} />;
    case "thought":
      return <Thought item={item} live={live} />;
    case "tool":
      return <ToolCard item={item} approval={approval} />;
    case "request":
      return <RequestView key={item.key} item={item} />;
    case "agent":
      return <Subagent item={item} task={task} RowView={RowView} />;
    case "artifact":
      return <FileView file={item.file} />;
    case "switch":
      return <Switch item={item} />;
    case "changes":
      return <Changed item={item} />;
    case "restore":
      return <Restored item={item} />;
    case "compaction":
      return <Compaction item={item} />;
    case "notice":
      return <Notice item={item} />;
    case "plan":
      return <Plan id={`${item.turn.key}/plan`} steps={item.turn.plan ?? []} />;
    case "working":
    case "ending":
      return item.turn.ending ? <Ended turn={item.turn} ending={item.turn.ending} /> : <Working turn={item.turn} />;
  }
}
