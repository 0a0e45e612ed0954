import { reins } from "../app/api.ts";
import type { Source } from "./store.ts";

const runsInPage = 25;
const turnAtStream = 1500;

export function sessionSource(id: string): Source {
  return {
    async recap(before, signal) {
      const query = { before, runs: runsInPage };
      return (await reins.get("/v1/sessions/{id}/recap", { path: { id }, query, signal })).items;
    },
    follow: (after, signal, connected) =>
      reins.events(id, { after, signal, onState: (state) => state === "connecting" || connected(state === "open") }),
  };
}

let queue = Promise.resolve();

/** A browser has six connections to a host, so all the subagents that are on show take turns at one. */
export function subagentSource(id: string): Source {
  const source = sessionSource(id);
  return {
    ...source,
    async *follow(after, signal, connected) {
      while (!signal.aborted) {
        const [ahead, mine] = [queue, Promise.withResolvers<void>()];
        queue = mine.promise;
        try {
          await ahead;
          const turn = AbortSignal.any([signal, AbortSignal.timeout(turnAtStream)]);
          for await (const event of source.follow(after, turn, connected)) {
            after = event.seq;
            yield event;
          }
        } finally {
          mine.resolve();
        }
      }
    },
  };
}
