import { reins } from "../app/api.ts";
import { takingTurns } from "./share.ts";
import type { Source } from "./store.ts";

// Pages grow as a reader goes further back, so that the start of a long session is within reach.
const runsInPage = { first: 25, most: 200 };

export function sessionSource(id: string): Source {
  let runs = runsInPage.first;
  return {
    async recap(before, signal) {
      runs = before === 0 ? runsInPage.first : Math.min(2 * runs, runsInPage.most);
      const query = { before, runs };
      return (await reins.get("/v1/sessions/{id}/recap", { path: { id }, query, signal })).items;
    },
    follow: (after, signal, connected) =>
      reins.events(id, { after, signal, onState: (state) => state === "connecting" || connected(state === "open") }),
  };
}

/** A browser has six connections to a host, so all the subagents that are on show take turns at one. */
const shared = takingTurns();

export const subagentSource = (id: string) => shared(sessionSource(id));
