import { useEffect, useState } from "react";

export interface Job {
  code: string;
  language: string;
}

/** A stretch of code, and the name of what it is, such as "keyword". */
export interface Span {
  text: string;
  scope: string;
}
export type Line = Span[];

const maxCode = 50_000;
const maxCached = 200;
/** Grammars are regular expressions, which some input keeps busy for ever. That is why they run in a worker. */
const patience = 10_000;

let worker: Worker | undefined;
let queue: Promise<unknown> = Promise.resolve();
const cache = new Map<string, Line[] | null>();
const keyOf = ({ code, language }: Job) => `${language}\n${code}`;

function run(job: Job): Promise<Line[] | null> {
  worker ??= new Worker(new URL("./highlight.worker.ts", import.meta.url), { type: "module" });
  const busy = worker;
  return new Promise((resolve) => {
    const giveUp = () => {
      clearTimeout(timer);
      busy.terminate();
      worker = undefined;
      resolve(null);
    };
    const timer = setTimeout(giveUp, patience);
    busy.onerror = giveUp;
    busy.onmessage = ({ data }: MessageEvent<Line[] | null>) => {
      clearTimeout(timer);
      resolve(data);
    };
    busy.postMessage(job);
  });
}

/**
 * Returns the highlighted lines at the start of the code: none at first, or if the language is unknown, and all
 * but the latest while the code grows.
 */
export function useHighlight(code: string, language: string): Line[] {
  const [done, setDone] = useState<Job & { lines: Line[] }>();
  const wanted = language !== "" && code.length <= maxCode;
  const cached = wanted ? cache.get(keyOf({ code, language })) : null;

  useEffect(() => {
    if (cached !== undefined) return;
    let stale = false;
    queue = queue.then(async () => {
      if (stale) return;
      const job = { code, language };
      const lines = await run(job);
      cache.set(keyOf(job), lines);
      for (const oldest of cache.keys()) {
        if (cache.size <= maxCached) break;
        cache.delete(oldest);
      }
      if (lines) setDone({ ...job, lines });
    });
    return () => {
      stale = true;
    };
  }, [code, language, cached]);

  if (cached) return cached;
  if (done?.language !== language || !code.startsWith(done.code)) return none;
  return done.code === code ? done.lines : done.lines.slice(0, -1);
}

const none: Line[] = [];

/** Guesses a language from a file's name. */
export function languageOf(path: string): string {
  return (
    path
      .split(/[./\\]/)
      .at(-1)
      ?.toLowerCase() ?? ""
  );
}
