import type { EventOf, SessionEvent } from "#client";

export type Payload<T extends SessionEvent["type"]> = EventOf<T>["data"];

export type Tool = Payload<"tool.started">;
export type Request = Payload<"request.opened">;
export type Resolution = Payload<"request.resolved">;
export type Attachment = Payload<"artifact.created">["file"];
export type PlanStep = NonNullable<Payload<"plan.updated">["steps"]>[number];
export type Usage = NonNullable<Payload<"run.completed">["usage"]>;
export type Context = Payload<"context.updated">;
export type Ending = EventOf<"run.completed"> | EventOf<"run.failed"> | EventOf<"run.cancelled">;

/** The seq of an event of which only a preview has been loaded. */
export type Cut = number | undefined;

interface Kinds {
  user: { text: string; attachments: Attachment[]; steering: boolean; time: string; cut: Cut };
  message: { text: string; streaming: boolean; cut?: Cut };
  thought: { text: string; from: string; to: string };
  tool: { tool: Tool; state: "running" | "completed" | "failed"; startCut: Cut; endCut?: Cut };
  request: { request: Request; resolution?: Resolution; cut: Cut };
  agent: { agent: Payload<"agent.started">; end?: Payload<"agent.finished"> };
  artifact: { file: Attachment };
  switch: { move: Payload<"harness.switched"> };
  changes: { run: string; files: Payload<"files.changed">["files"]; cut: Cut };
  restore: { restore: Payload<"files.restored">; cut: Cut };
  compaction: { sizes: Payload<"context.compacted"> };
  notice: { notice: Payload<"notice">; cut: Cut };
}

/** One thing that was said or done. Its key is the same however it was loaded. */
export type Item = { [K in keyof Kinds]: { kind: K; key: string } & Kinds[K] }[keyof Kinds];
export type ItemOf<K extends keyof Kinds> = Extract<Item, { kind: K }>;

/** What a run logged, or what was logged between two runs. It never changes once it has been published. */
export interface Turn {
  key: string;
  /** Empty outside a run. */
  run: string;
  harness: string;
  model: string;
  started: string;
  items: Item[];
  plan?: PlanStep[];
  /** What the run waits for, until it does anything else. */
  progress?: string;
  usage?: Usage;
  context?: Context;
  ending?: Ending;
  /** Its events so far, if it is so long that its start is on an older page. */
  rest?: SessionEvent[];
}

/** The part of a session's log that has been loaded: from `first` to `last`, or nothing if they are 0. */
export interface Log {
  turns: Turn[];
  first: number;
  last: number;
}

export const emptyLog: Log = { turns: [], first: 0, last: 0 };

export const isRunning = (turn: Turn) => turn.run !== "" && !turn.ending;

export const cutOf = (event: SessionEvent): Cut => ("blob" in event.data && event.data.blob ? event.seq : undefined);
