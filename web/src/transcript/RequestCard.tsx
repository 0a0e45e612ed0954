import type { LucideIcon } from "lucide-react";
import { type MouseEvent, type ReactNode, use, useId, useLayoutEffect, useRef, useState } from "react";
import { type Body, ReinsError } from "#client";
import { reins, useServer } from "../app/api.ts";
import { oneLine } from "../markdown/text.ts";
import type { Request } from "../session/model.ts";
import { messageOf } from "../session/store.ts";
import { Badge } from "../ui/Badge.tsx";
import { Callout } from "../ui/Callout.tsx";
import { Spinner } from "../ui/Spinner.tsx";
import { sentKey } from "./Outcome.tsx";
import { ScopeContext, useKept } from "./scope.ts";
import "./requests.css";

type Reply = Body<"post", "/v1/sessions/{id}/requests/{request}">;

export interface Answering {
  send(reply: Reply): void;
  /** Set from the moment that an answer is sent, unless it fails. The log has the last word. */
  sent: boolean;
  error?: string;
}

export function useAnswering(request: Request): Answering {
  const { session: id, memory } = use(ScopeContext);
  const [state, setState] = useState<Omit<Answering, "send">>({ sent: false });
  async function send(body: Reply) {
    if (state.sent) return;
    setState({ sent: true });
    memory.set(sentKey(request.id), body.decision);
    try {
      await reins.post("/v1/sessions/{id}/requests/{request}", { path: { id, request: request.id }, body });
    } catch (error) {
      if (error instanceof ReinsError && error.code === "answered") return;
      memory.delete(sentKey(request.id));
      setState({ sent: false, error: messageOf(error) });
    }
  }
  return { ...state, send };
}

interface Props {
  request: Request;
  kind: "Approval" | "Question" | "Plan";
  icon: LucideIcon;
  title: string;
  answering: Answering;
  children: ReactNode;
}

/** The frame of a request that waits for an answer. */
export function RequestCard({ request, kind, icon: Icon, title, answering, children }: Props) {
  const card = useRef<HTMLFieldSetElement>(null);
  const id = useId();
  const { flow } = use(ScopeContext);
  const { read_only: readOnly } = useServer();
  // The card goes when anyone answers, and must not take the keyboard's place in the page with it.
  useLayoutEffect(() => {
    const element = card.current;
    return () => {
      if (element?.contains(document.activeElement)) element.closest("article")?.focus({ preventScroll: true });
    };
  }, []);
  // The next request may appear under the pointer between the two halves of a double click.
  const ignoreRepeat = (event: MouseEvent) => {
    if (event.detail < 2 || !(event.target as Element).closest(".request-actions button")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  return (
    <fieldset
      ref={card}
      className="request"
      aria-labelledby={id}
      disabled={readOnly}
      aria-busy={answering.sent}
      tabIndex={-1}
      onClickCapture={ignoreRepeat}
    >
      <div className="request-head">
        {answering.sent ? <Spinner /> : <Icon />}
        <strong id={id}>
          <span className="sr-only">{kind}: </span>
          {title}
        </strong>
        {request.agent && (
          <Badge>
            {flow ? "Step" : "Subagent"} {oneLine(request.agent)}
          </Badge>
        )}
        <span className="request-key" aria-hidden>
          <kbd>Alt</kbd> <kbd>A</kbd> to focus
        </span>
      </div>
      {children}
      {answering.error && <Callout tone="danger">{answering.error}</Callout>}
    </fieldset>
  );
}

/** Refuses a request, with an optional reason for the model. */
export function Refusal(props: { request: Request; answering: Answering; hint: string; children: ReactNode }) {
  const [reason = "", setReason] = useKept<string>(`${props.request.id}/reason`);
  return (
    <form
      className="request-refusal"
      onSubmit={(event) => {
        event.preventDefault();
        props.answering.send({ decision: "deny", reason: reason.trim() || undefined });
      }}
    >
      <input
        className="field"
        aria-label="Reason"
        placeholder={props.hint}
        autoComplete="off"
        value={reason}
        onChange={(event) => setReason(event.target.value)}
      />
      {props.children}
    </form>
  );
}
