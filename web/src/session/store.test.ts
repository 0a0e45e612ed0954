import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { ReinsError } from "#client";
import { SessionStore, type Source } from "./store.ts";
import { type Entry, logOf } from "./testlog.ts";

const events = logOf(
  ["run.started", {}, "r0"],
  ["run.completed", {}, "r0"],
  ["run.started"],
  ...["a", "b", "c", "d"].map((text): Entry => ["message.delta", { id: "m", text }]),
);
const frame = () => vi.advanceTimersByTimeAsync(16);
const textOf = (store: SessionStore) => store.state().log.turns.at(-1)?.items[0];

/** A server whose log has reached `end`, and whose recap holds one run. */
function server(end: number) {
  const log = { end };
  return {
    log,
    recap: vi.fn<Source["recap"]>(async (before) => (before ? events.slice(0, before - 1) : events.slice(2, 4))),
    follow: vi.fn<Source["follow"]>(async function* (after) {
      yield* events.slice(after, log.end);
    }),
  };
}

beforeEach(() => {
  vi.useFakeTimers();
  vi.stubGlobal("requestAnimationFrame", (draw: () => void) => setTimeout(draw, 16));
});
afterEach(() => vi.useRealTimers());

test("the events of one frame are published together", async () => {
  const store = new SessionStore(server(7));
  const seen: number[] = [];
  store.subscribe(() => seen.push(store.state().log.last));
  store.connect();
  await frame();
  expect(seen).toEqual([4, 7]);
});

test("a store that lets go in mid-frame goes on from there", async () => {
  const source = server(5);
  const store = new SessionStore(source);
  store.connect();
  await vi.advanceTimersByTimeAsync(0);
  store.disconnect();
  expect(source.follow.mock.lastCall?.[1].aborted).toBe(true);

  source.log.end = 7;
  store.connect();
  await frame();
  expect(textOf(store)).toMatchObject({ text: "abcd" });
  expect(source.recap).toHaveBeenCalledOnce();
  expect(source.follow.mock.lastCall?.[0]).toBe(5);
});

test("a server that is away at first is waited for", async () => {
  const source = server(4);
  source.recap.mockRejectedValueOnce(new ReinsError(0, "unreachable", "away"));
  const store = new SessionStore(source);
  store.connect();
  await frame();
  expect(store.state().status).toBe("reconnecting");
  await vi.advanceTimersByTimeAsync(1000);
  expect(store.state()).toMatchObject({ status: "live", log: { last: 4 } });
});

test.each([
  [new ReinsError(404, "not_found", "gone"), "deleted"],
  [new ReinsError(401, "unauthorized", "log in"), "failed"],
])("a stream that ends in %s keeps what it brought", async (error, status) => {
  const source = server(0);
  source.follow.mockImplementation(async function* () {
    yield* events.slice(4, 5);
    throw error;
  });
  const store = new SessionStore(source);
  store.connect();
  await frame();
  expect(store.state()).toMatchObject({ status, error: error.message });
  expect(textOf(store)).toMatchObject({ text: "ab" });
});

test("an older page is loaded once, and can be tried again", async () => {
  const source = server(4);
  const store = new SessionStore(source);
  store.connect();
  await frame();
  source.recap.mockRejectedValueOnce(new Error("no luck"));
  await store.loadOlder();
  expect(store.state()).toMatchObject({ status: "live", olderError: "no luck" });
  await Promise.all([store.loadOlder(), store.loadOlder()]);
  expect(store.state()).toMatchObject({
    olderError: undefined,
    log: { first: 1, turns: [{ run: "r0" }, { run: "r1" }] },
  });
});
