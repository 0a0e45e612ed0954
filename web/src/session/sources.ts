import { reins } from "../app/api.ts";
import { takingTurns } from "./share.ts";
import type { Source } from "./store.ts";

const runsInPage = 25;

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

/** A browser has six connections to a host, so all the subagents that are on show take turns at one. */
const shared = takingTurns();

export const subagentSource = (id: string) => shared(sessionSource(id));
