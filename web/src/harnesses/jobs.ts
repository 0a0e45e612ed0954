import type { Schemas } from "#client";
import { currentNode, queries, reins } from "../app/api.ts";
import { cell } from "../ui/cell.ts";

export type Finding = Schemas["Finding"];

/** An installation or a probe. It goes on while other pages are shown. */
export interface Job {
  kind: "install" | "probe";
  state: "running" | "done" | "failed";
  lines: string[];
  findings: Finding[];
  error?: unknown;
  /** Stops it, if it is running, and forgets it. */
  dismiss(): void;
}

/** Each job holds one of the browser's six connections to the server. */
export const mostAtOnce = 2;
const keptLines = 200;

export const jobKey = (harness: string, node = "") => `${node} ${harness}`;
export const jobs = cell<ReadonlyMap<string, Job>>(new Map());

export async function startJob(name: string, kind: Job["kind"]) {
  const stop = new AbortController();
  const node = currentNode();
  const key = jobKey(name, node);
  let job: Job = {
    kind,
    state: "running",
    lines: [],
    findings: [],
    dismiss() {
      stop.abort();
      jobs.set(new Map([...jobs.get()].filter(([other]) => other !== key)));
    },
  };
  function update(change: Partial<Job>) {
    job = { ...job, ...change };
    if (!stop.signal.aborted) jobs.set(new Map(jobs.get()).set(key, job));
  }

  update({});
  let error: unknown = new Error("The server stopped before this was done. Try again.");
  const call = { path: { name }, query: { node }, signal: stop.signal };
  try {
    for await (const step of reins.progress(`/v1/harnesses/{name}/${kind}`, call)) {
      if (step.type === "progress") update({ lines: [...job.lines, step.text].slice(-keptLines) });
      if (step.type === "finding") update({ findings: [...job.findings, step.finding] });
      if (step.type === "done") error = undefined;
    }
  } catch (cause) {
    error = cause;
  }
  await queries.invalidateQueries({ queryKey: ["harnesses"] });
  update({ state: error ? "failed" : "done", error });
}
