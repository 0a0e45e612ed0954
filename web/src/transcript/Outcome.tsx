import { use } from "react";
import { marked } from "../markdown/LongText.tsx";
import { clean } from "../markdown/text.ts";
import type { ItemOf, Resolution } from "../session/model.ts";
import { Badge, type Tone } from "../ui/Badge.tsx";
import { relative } from "./format.ts";
import { ScopeContext } from "./scope.ts";

/** Under this key, the decision that this tab sent for a request. */
export const sentKey = (request: string) => `${request}/sent`;

function word({ kind, decision, unattended }: Resolution): [string, Tone] {
  switch (decision) {
    case "once":
      return ["Allowed once", "neutral"];
    case "session":
      return ["Allowed for this session", "neutral"];
    case "always":
      return ["Always allowed", "neutral"];
    case "accept":
      return [kind === "plan" ? "Plan accepted" : "Answered", "success"];
    case "deny":
      if (kind === "question") return [unattended ? "Nobody to ask" : "Skipped", "neutral"];
      return [(kind === "plan" ? "Plan rejected" : "Denied") + (unattended ? ": nobody to ask" : ""), "danger"];
    default:
      return ["Expired", "neutral"];
  }
}

/** Says how a request was settled, and if that was not by the answer given here. */
export function Outcome({ item: { request, resolution } }: { item: ItemOf<"request"> }) {
  const sent = use(ScopeContext).memory.get(sentKey(request.id));
  if (!resolution) return <Badge tone="warning">Waiting for you</Badge>;
  const [text, tone] = word(resolution);
  const overtaken = sent !== undefined && sent !== resolution.decision && resolution.decision !== "expired";
  return (
    <>
      {overtaken && <Badge tone="warning">Settled elsewhere first</Badge>}
      <Badge tone={tone}>{text}</Badge>
    </>
  );
}

export function Reason({ resolution }: { resolution?: Resolution }) {
  if (resolution?.decision !== "deny" || !resolution.reason) return null;
  return <p className="request-note">The model was told: {clean(resolution.reason)}</p>;
}

/** Lists the rules that a lasting approval would add, or has added. */
export function Grants({ item: { request, resolution } }: { item: Pick<ItemOf<"request">, "request" | "resolution"> }) {
  const { dir } = use(ScopeContext);
  const lasting = resolution?.decision === "session" || resolution?.decision === "always";
  if (!request.grants?.length || (resolution && !lasting)) return null;
  const shorten = (rule: string) =>
    rule.replace(/^(read|edit):(.*)$/s, (_, kind: string, path: string) => {
      const short = relative(path, dir);
      return short === path ? rule : `${kind}:./${short}`;
    });
  return (
    <p className="grants">
      {resolution ? "Now allowed without asking:" : "Allowing for this session, or always in this project, covers"}{" "}
      {request.grants.map((rule) => (
        <code key={rule} className="exact">
          {marked(shorten(rule))}
        </code>
      ))}
    </p>
  );
}
