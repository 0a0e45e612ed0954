// biome-ignore-all lint/suspicious/noArrayIndexKey: these parts have no identity but their place
import { Circle, CircleCheck, CircleDot, ListChecks } from "lucide-react";
import { clean, oneLine } from "../markdown/text.ts";
import type { PlanStep } from "../session/model.ts";
import { Fold } from "./Fold.tsx";

const marks = {
  completed: <CircleCheck role="img" aria-label="Done" />,
  in_progress: <CircleDot role="img" aria-label="In progress" />,
  pending: <Circle role="img" aria-label="To do" />,
};

/** The model's list of steps. */
export function Plan({ id, steps, live, open }: { id: string; steps: PlanStep[]; live?: boolean; open?: boolean }) {
  const done = steps.filter((step) => step.status === "completed").length;
  const current = live && steps.find((step) => step.status === "in_progress");
  return (
    <Fold
      id={id}
      icon={<ListChecks />}
      label="Steps"
      detail={current && <span className="fold-detail truncate">{oneLine(current.text)}</span>}
      aside={`${done} of ${steps.length} done`}
      open={open}
    >
      <ol className="steps" tabIndex={live ? 0 : undefined}>
        {steps.map(({ text, status }, i) => (
          <li key={i} data-status={status}>
            {marks[status as keyof typeof marks] ?? marks.pending}
            {clean(text)}
          </li>
        ))}
      </ol>
    </Fold>
  );
}
