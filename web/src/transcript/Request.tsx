import { ClipboardList } from "lucide-react";
import { use } from "react";
import { Markdown } from "../markdown/Markdown.tsx";
import { oneLine, reveal } from "../markdown/text.ts";
import type { ItemOf, Request } from "../session/model.ts";
import { Button } from "../ui/Button.tsx";
import { Approval } from "./Approval.tsx";
import { Fold, LoadWhole } from "./Fold.tsx";
import { Outcome, Reason } from "./Outcome.tsx";
import { Question, SettledQuestion } from "./Question.tsx";
import { Refusal, RequestCard, useAnswering } from "./RequestCard.tsx";
import { ScopeContext, useWhole } from "./scope.ts";
import { ToolCard } from "./ToolCard.tsx";

/** A request: a form while it waits, and then a record of how it was settled. */
export function RequestView({ item }: { item: ItemOf<"request"> }) {
  // A subagent's request is in its parent's log too, and is answered there.
  const { nested } = use(ScopeContext);
  const waiting = !item.resolution && !nested;
  const whole = useWhole<"request.opened">(item.cut, waiting);
  const request = whole.data ?? item.request;
  return (
    <>
      {waiting ? <Form request={request} whole={!whole.partial} /> : <Record item={{ ...item, request }} />}
      <LoadWhole of={[whole]} />
    </>
  );
}

function Form({ request, whole }: { request: Request; whole: boolean }) {
  if (request.kind === "question") return <Question request={request} whole={whole} />;
  if (request.kind === "plan") return <Proposal request={request} whole={whole} />;
  return request.tool && <Approval request={request} tool={request.tool} whole={whole} />;
}

function Record({ item }: { item: ItemOf<"request"> }) {
  const { key, request } = item;
  if (request.kind === "question") return <SettledQuestion item={item} />;
  if (request.kind === "plan") return <SettledProposal item={item} />;
  if (!request.tool) return null;
  return <ToolCard item={{ key, tool: request.tool }} approval={item} />;
}

function Proposal({ request, whole }: { request: Request; whole: boolean }) {
  const answering = useAnswering(request);
  return (
    <RequestCard
      request={request}
      kind="Plan"
      icon={ClipboardList}
      title="Go ahead with this plan?"
      answering={answering}
    >
      <Markdown text={reveal((request.plan ?? "").replaceAll("\r\n", "\n"))} />
      <div className="request-actions">
        <Button variant="primary" disabled={!whole} onClick={() => answering.send({ decision: "accept" })}>
          Accept plan
        </Button>
        <Refusal request={request} answering={answering} hint="What should change? (optional)">
          <Button type="submit">Reject</Button>
        </Refusal>
      </div>
    </RequestCard>
  );
}

function SettledProposal({ item }: { item: ItemOf<"request"> }) {
  const { plan = "" } = item.request;

  return (
    <Fold
      id={item.key}
      icon={<ClipboardList />}
      label="Plan"
      detail={<span className="fold-detail truncate">{oneLine(/[^#\s].*/.exec(plan)?.[0] ?? "")}</span>}
      aside={<Outcome item={item} />}
    >
      <div className="sheet">
        <Markdown text={plan} />
      </div>
      <Reason resolution={item.resolution} />
    </Fold>
  );
}
