import { expect, onTestFinished, test, vi } from "vitest";
import { takingTurns } from "./share.ts";
import type { Source } from "./store.ts";
import { logOf } from "./testlog.ts";

test("sources that take turns hold one stream, and each gets every event once", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const events = logOf(["a"], ["b"], ["c"]);
  const streams = { open: 0, most: 0 };
  const oneInEachTurn: Source = {
    recap: async () => [],
    async *follow(after, signal, connected) {
      if (signal.aborted) return;
      streams.most = Math.max(streams.most, ++streams.open);
      connected(true);
      yield* events.slice(after, after + 1);
      await new Promise((resolve) => signal.addEventListener("abort", resolve));
      streams.open--;
    },
  };

  const [share, stop] = [takingTurns(), new AbortController()];
  const readers = [1, 2, 3].map(async () => {
    const read = [];
    for await (const event of share(oneInEachTurn).follow(0, stop.signal, () => {})) read.push(event);
    return read;
  });
  await vi.advanceTimersByTimeAsync(10_000);
  stop.abort();
  expect(await Promise.all(readers)).toEqual([events, events, events]);
  expect(streams).toEqual({ open: 0, most: 1 });
});
