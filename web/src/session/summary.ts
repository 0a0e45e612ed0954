import {
  type Context,
  type Item,
  isRunning,
  type Log,
  type PlanStep,
  type Request,
  type Turn,
  type Usage,
} from "./model.ts";

export interface Running {
  id: string;
  harness: string;
  model: string;
  started: string;
  progress?: string;
  usage?: Usage;
}

/** What the page around a transcript needs of it. */
export interface Summary {
  running?: Running;
  /** Those that wait for a person, oldest first. */
  requests: Request[];
  /** The steps of the running run. */
  plan: PlanStep[];
  context?: Context;
  /** What the person has sent lately, oldest first. */
  prompts: string[];
  /** The key of the last item that changed files. */
  latestChange?: string;
  /** Changes whenever a run starts or ends. */
  runsSeen: number;
}

/** How many turns back a summary looks, as one is made for every frame. */
const recent = 100;

export function summarize({ turns }: Log): Summary {
  const turn = turns.findLast(isRunning);
  const ended = turns.reduce((seq, t) => Math.max(seq, t.ending?.seq ?? 0), 0);
  return {
    running: turn && {
      id: turn.run,
      harness: turn.harness,
      model: turn.model,
      started: turn.started,
      progress: turn.progress,
      usage: turn.usage,
    },
    requests: turn?.items.flatMap((item) => (item.kind === "request" && !item.resolution ? item.request : [])) ?? [],
    plan: turn?.plan ?? [],
    context: contextOf(turns.slice(-recent)),
    prompts: turns.slice(-recent).flatMap(promptsOf),
    latestChange: turns
      .slice(-recent)
      .findLast((turn) => turn.items.some(isChange))
      ?.items.findLast(isChange)?.key,
    runsSeen: 2 * ended + (turn ? 1 : 0),
  };
}

const isChange = ({ kind }: Item) => kind === "changes" || kind === "restore";

const promptsOf = (turn: Turn) => turn.items.flatMap((item) => (item.kind === "user" && !item.cut ? item.text : []));

/** A figure from before a switch says nothing of the harness that has the conversation now. */
function contextOf(turns: Turn[]): Context | undefined {
  const since = turns.findLastIndex((turn) => turn.items.some((item) => item.kind === "switch"));
  const known = turns.slice(Math.max(since, 0)).flatMap((turn) => turn.context ?? []);
  const last = known.at(-1);
  return last && { used: last.used, window: known.findLast((context) => context.window)?.window };
}
