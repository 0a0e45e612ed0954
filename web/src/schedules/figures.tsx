import { Badge, type Tone } from "../ui/Badge.tsx";
import type { Firing, Schedule } from "./queries.ts";

const states: Record<Firing["state"], [string, Tone]> = {
  skipped: ["Skipped", "neutral"],
  starting: ["Starting", "accent"],
  queued: ["Queued", "neutral"],
  not_started: ["Did not start", "danger"],
  running: ["Running", "accent"],
  waiting: ["Waiting for you", "warning"],
  completed: ["Completed", "success"],
  failed: ["Failed", "danger"],
  cancelled: ["Cancelled", "neutral"],
  deleted: ["Deleted", "neutral"],
};

export function Outcome({ firing: { state, count } }: { firing: Firing }) {
  const [label, tone] = states[state];
  return <Badge tone={tone}>{count ? `${label} ${count} times` : label}</Badge>;
}

/** Shows a time as the schedule's zone has it. The server sends it with that offset, and may know zones that the browser does not. */
export function Moment({ time }: { time: string }) {
  const wall = new Date(`${time.slice(0, 19)}Z`);
  const year = wall.getUTCFullYear() === new Date().getFullYear() ? undefined : "numeric";
  const day = wall.toLocaleDateString("en", {
    timeZone: "UTC",
    weekday: "short",
    month: "short",
    day: "numeric",
    year,
  });
  return (
    <time dateTime={time}>
      {day}, {time.slice(11, 16)}
    </time>
  );
}

export function Next({ schedule: { next, paused } }: { schedule: Schedule }) {
  if (!next) return "No time is left";
  if (paused) return "Paused";
  return (
    <>
      {Date.now() - Date.parse(next) > 60_000 ? "Overdue since " : "Next: "}
      <Moment time={next} />
    </>
  );
}

export const workOf = ({ flow, prompt = "" }: Schedule) => (flow ? `Flow ${flow}` : prompt);
