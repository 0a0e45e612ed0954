// biome-ignore-all lint/suspicious/noArrayIndexKey: these parts have no identity but their place
import { MessageCircleQuestion } from "lucide-react";
import { type KeyboardEvent, type SubmitEvent, useId } from "react";
import { clean } from "../markdown/text.ts";
import type { ItemOf, Request } from "../session/model.ts";
import { Button } from "../ui/Button.tsx";
import { Fold } from "./Fold.tsx";
import { count } from "./format.ts";
import { Outcome } from "./Outcome.tsx";
import { RequestCard, useAnswering } from "./RequestCard.tsx";
import { useKept } from "./scope.ts";

type Field = NonNullable<Request["fields"]>[number];

interface Draft {
  chosen: string[];
  text: string;
}

const blank: Draft = { chosen: [], text: "" };

export function Question({ request, whole }: { request: Request; whole: boolean }) {
  const answering = useAnswering(request);
  const [drafts = [], setDrafts] = useKept<Draft[]>(`${request.id}/drafts`);
  const fields = request.fields ?? [];
  const answers = fields.map((_, i) => {
    const { chosen, text } = drafts[i] ?? blank;
    return text.trim() ? [...chosen, text.trim()] : chosen;
  });
  const ready = whole && (fields.length === 0 || answers.some((answer) => answer.length > 0));
  function submit(event: SubmitEvent) {
    event.preventDefault();
    if (ready) answering.send({ decision: "accept", answers });
  }
  const title = fields.length > 1 ? `${count(fields.length, "question")} for you` : "A question for you";
  return (
    <RequestCard request={request} kind="Question" icon={MessageCircleQuestion} title={title} answering={answering}>
      <form className="question" onSubmit={submit}>
        {fields.map((field, i) => (
          <FieldView
            key={i}
            field={field}
            draft={drafts[i] ?? blank}
            onChange={(draft) => setDrafts(fields.map((_, j) => (i === j ? draft : (drafts[j] ?? blank))))}
          />
        ))}
        <div className="request-actions">
          <Button variant="primary" type="submit" disabled={!ready}>
            Send answers
          </Button>
          <Button onClick={() => answering.send({ decision: "deny" })}>Skip</Button>
        </div>
      </form>
    </RequestCard>
  );
}

function FieldView({ field, draft, onChange }: { field: Field; draft: Draft; onChange(draft: Draft): void }) {
  const id = useId();
  const { options = [], multiple } = field;
  function choose(label: string, on: boolean) {
    if (!multiple) return onChange({ chosen: [label], text: "" });
    const chosen = options.map((option) => option.label).filter((l) => (l === label ? on : draft.chosen.includes(l)));
    onChange({ ...draft, chosen });
  }
  return (
    <fieldset className="question-field" onKeyDown={enterGoesOn}>
      <legend id={id} className="plain-text">
        {clean(field.text)}
        {multiple && options.length > 0 && <span className="muted"> Choose any.</span>}
      </legend>
      {options.map(({ label, description }, i) => (
        <label key={i} className="question-option">
          <input
            type={multiple ? "checkbox" : "radio"}
            name={id}
            checked={draft.chosen.includes(label)}
            onChange={(event) => choose(label, event.target.checked)}
          />
          <span>
            {clean(label)} {description && <small>{clean(description)}</small>}
          </span>
        </label>
      ))}
      {!field.closed && (
        <input
          className="field"
          autoComplete="off"
          {...(options.length > 0
            ? { "aria-label": "Another answer", placeholder: "Another answer" }
            : { "aria-labelledby": id, placeholder: "Your answer" })}
          value={draft.text}
          onChange={(event) => onChange({ chosen: multiple ? draft.chosen : [], text: event.target.value })}
        />
      )}
    </fieldset>
  );
}

/** Enter sends the form only from its last field, so that none is skipped by accident. */
function enterGoesOn(event: KeyboardEvent<HTMLElement>) {
  const next = event.currentTarget.nextElementSibling?.querySelector("input");
  if (event.key !== "Enter" || event.nativeEvent.isComposing || !next) return;
  event.preventDefault();
  next.focus();
}

export function SettledQuestion({ item }: { item: ItemOf<"request"> }) {
  const { request, resolution } = item;
  const fields = request.fields ?? [];
  return (
    <Fold
      id={item.key}
      icon={<MessageCircleQuestion />}
      label={fields.length > 1 ? count(fields.length, "question") : "Question"}
      aside={<Outcome item={item} />}
      open
    >
      <dl className="answers plain-text">
        {fields.map((field, i) => (
          <div key={i}>
            <dt>{clean(field.text)}</dt>
            <dd>{clean(resolution?.answers?.[i]?.join(", ") ?? "") || <span className="muted">No answer</span>}</dd>
          </div>
        ))}
      </dl>
    </Fold>
  );
}
