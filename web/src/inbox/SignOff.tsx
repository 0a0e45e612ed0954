import { Stamp } from "lucide-react";
import { useState } from "react";
import { Markdown } from "../markdown/Markdown.tsx";
import { reveal } from "../markdown/text.ts";
import type { Request } from "../session/model.ts";
import { RequestCard, useAnswering } from "../transcript/RequestCard.tsx";
import { Button } from "../ui/Button.tsx";

/** The request of a flow's approval step. The comment goes with either answer, so Enter in it gives neither. */
export function SignOff({ request }: { request: Request }) {
  const answering = useAnswering(request);
  const [typed, setTyped] = useState("");
  const reason = typed.trim() || undefined;
  return (
    <RequestCard request={request} kind="Approval" icon={Stamp} title="Do you approve?" answering={answering}>
      <Markdown text={reveal((request.plan ?? "").replaceAll("\r\n", "\n"))} />
      <div className="request-actions">
        <Button variant="primary" onClick={() => answering.send({ decision: "accept", reason })}>
          Approve
        </Button>
        <div className="request-refusal">
          <input
            className="field"
            aria-label="Comment"
            placeholder="Comment (optional)"
            autoComplete="off"
            value={typed}
            onChange={(event) => setTyped(event.target.value)}
          />
          <Button onClick={() => answering.send({ decision: "deny", reason })}>Reject</Button>
        </div>
      </div>
    </RequestCard>
  );
}
