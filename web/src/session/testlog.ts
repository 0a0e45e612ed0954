import type { SessionEvent } from "#client";

/** An event's type and data, and its run unless that is "r1". */
export type Entry = [type: string, data?: object, run?: string];

/** Numbers entries as a session's log does. */
export function logOf(...entries: Entry[]): SessionEvent[] {
  return entries.map(([type, data = {}, run = "r1"], i) => {
    const [seq, time] = [i + 1, new Date(i * 1000).toISOString()];
    return { id: `s.${seq}`, seq, time, type, session: "s", run, source: { harness: "h" }, data } as SessionEvent;
  });
}

/** Returns a function that picks whole numbers below its argument, the same ones for a seed. */
export function dice(seed: number): (below: number) => number {
  let state = seed;
  return (below) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
}
