import type { Source } from "./store.ts";

const turnLength = 500;

/** Returns a wrapper whose sources hold one stream between them, each for a while if another waits. */
export function takingTurns(): (source: Source) => Source {
  let queue = Promise.resolve();
  return (source) => ({
    ...source,
    async *follow(after, signal, connected) {
      while (!signal.aborted) {
        const [ahead, mine] = [queue, Promise.withResolvers<void>()];
        queue = mine.promise;
        await ahead;
        const over = new AbortController();
        let timer: ReturnType<typeof setInterval> | undefined;
        // The turn counts from the server's answer, so that a slow one does not starve them all.
        const answered = (is: boolean) => {
          timer ??= setInterval(() => queue === mine.promise || over.abort(), turnLength);
          connected(is);
        };
        try {
          for await (const event of source.follow(after, AbortSignal.any([signal, over.signal]), answered)) {
            after = event.seq;
            yield event;
          }
        } finally {
          clearInterval(timer);
          mine.resolve();
        }
      }
    },
  });
}
