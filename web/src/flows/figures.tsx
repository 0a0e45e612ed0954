import {
  Bot,
  Circle,
  CircleCheck,
  CircleMinus,
  CirclePause,
  CircleStop,
  CircleX,
  Hand,
  Layers,
  ListTree,
  type LucideIcon,
  Repeat,
  SquareTerminal,
  Stamp,
  UsersRound,
  Workflow,
} from "lucide-react";
import { useEffect, useState } from "react";
import { useHarnessTitle } from "../harnesses/queries.ts";
import { oneLine } from "../markdown/text.ts";
import { cost } from "../sessions/usage.ts";
import { count, duration, facts, spent } from "../transcript/format.ts";
import { Badge } from "../ui/Badge.tsx";
import { Spinner } from "../ui/Spinner.tsx";
import { flatten, isLive, type Row, type State, type Step } from "./steps.ts";
import { commandLine, states, tally } from "./words.ts";

const stateIcons = {
  pending: Circle,
  queued: Circle,
  waiting: Hand,
  interrupted: CirclePause,
  completed: CircleCheck,
  skipped: CircleMinus,
  failed: CircleX,
  cancelled: CircleStop,
};

export function StateIcon({ state }: { state: State }) {
  const { label } = states[state];
  if (state === "running") return <Spinner label={label} />;
  const Icon = stateIcons[state];
  return <Icon role="img" aria-label={label} />;
}

export function StateBadge({ state }: { state: string }) {
  const { label, tone } = states[state as State];
  return (
    <Badge tone={tone}>
      {state === "running" && <Spinner />}
      {label}
    </Badge>
  );
}

const kindIcons: Record<string, LucideIcon> = {
  loop: Repeat,
  for_each: ListTree,
  command: SquareTerminal,
  approval: Stamp,
  flow: Workflow,
  group: Layers,
};

export function KindIcon({ step }: { step: Step }) {
  const Icon = kindIcons[step.repeats ?? step.kind] ?? (step.team ? UsersRound : Bot);
  return <Icon />;
}

/** Says who or what does a step. */
export function useDoer({
  kind,
  repeats,
  passes,
  harness = "",
  expert,
  team,
  flow,
  command,
  attempt = 0,
}: Step): string {
  const titleOf = useHarnessTitle();
  const begun = passes.filter(({ number }) => number > 0);
  if (repeats === "loop") return facts("Loop", begun.length > 0 && count(begun.length, "round"));
  if (repeats) return facts("For each", begun.length > 0 && tally(begun));
  const doer = {
    command: command ? oneLine(commandLine(command), 100) : "Command",
    approval: "Approval",
    flow: `Flow ${flow}`,
    turn: facts(titleOf(harness), expert, team && `team ${team}`) || "Agent",
  }[kind];
  return facts(kind !== "approval" && attempt > 1 && `Attempt ${attempt}`, doer ?? "Group");
}

/** The time and the cost of a step or a flow. The clock runs while it does. */
export function Figures({ of, steps }: { of: Pick<Row, "state" | "started" | "ended" | "usage">; steps: Step[] }) {
  const { state, started, ended, usage = {} } = of;
  const live = isLive(state);
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    if (!live) return;
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, [live]);
  // A sum leaves out the turns whose cost is unknown, which make it a lower bound.
  const unpriced = flatten(steps).flatMap(({ usage }) => (spent(usage) && usage?.cost_usd === undefined ? {} : []));
  const end = live ? now : ended;
  return facts(
    started && !!end && (duration(started, end) || (!live && "<1s")),
    cost([usage, ...unpriced.slice(0, 1)]) ?? spent(usage),
  );
}
