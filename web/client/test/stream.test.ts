import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate, setTimeout } from "node:timers/promises";
import { type ConnectionState, Reins } from "../src/index.ts";
import { serve, streamed, untilRunEnds } from "./rig.ts";

test("a stream that is cut anywhere gives every event once", async (t) => {
  const { server, reins, line, id } = await serve(t);
  await reins.submit(id, { prompt: "flood 100000" });
  // In the headers, in the first events, and all through the text.
  const cuts = [0, 30, 400, 900, 150_001, 333_333, 700_007, 1_000_003];
  line.faults.push(...cuts.map((after) => ({ after, does: "cut" as const })));
  const states: ConnectionState[] = [];

  const events = await untilRunEnds(reins.events(id, { onState: (state) => states.push(state) }));

  assert.deepEqual(events, server.log(id));
  assert.equal(streamed(events).length, 100_000 * 32);
  assert.equal(states.filter((state) => state === "reconnecting").length, cuts.length);
  assert.deepEqual([states[0], states.at(-1)], ["connecting", "open"]);
});

test("a stream that falls silent is opened again", async (t) => {
  const { server, reins, line, url, id } = await serve(t);
  await reins.submit(id, { prompt: "flood 1000" });
  await untilRunEnds(reins.events(id));
  line.faults.push({ after: 0, does: "stall" }, { after: 2000, does: "stall" });
  const reasons: string[] = [];

  const impatient = new Reins({ url, token: server.token, silenceMs: 500 });
  const events = await untilRunEnds(impatient.events(id, { onState: (_, why) => why && reasons.push(why.message) }));

  assert.deepEqual(events, server.log(id));
  assert.equal(line.faults.length, 0);
  assert.match(reasons[1] ?? "", /^Nothing came for 0.5 s/);
});

test("a slow reader is not taken for a silent server", async () => {
  const messages = ['data: {"seq":1}\n\n', 'data: {"seq":2}\n\n'];
  let signal: AbortSignal | null | undefined;
  const fetch: typeof globalThis.fetch = async (_, init) => {
    signal = init?.signal;
    const body = ReadableStream.from(messages.map((message) => Buffer.from(message)));
    return new Response(body, { headers: { "Content-Type": "text/event-stream" } });
  };
  const events = new Reins({ url: "http://127.0.0.1", fetch, silenceMs: 1 }).events("s");
  await events.next();
  await setTimeout(20);
  assert.equal(signal?.aborted, false);
  assert.deepEqual((await events.next()).value, { seq: 2 });
  await events.return();
});

for (const signal of ["SIGTERM", "SIGKILL"] as const) {
  test(`a stream goes on after ${signal} and a restart in mid-run`, async (t) => {
    const { server, reins, id } = await serve(t);
    await reins.submit(id, { prompt: "pace 100000 5" });
    const events = [];
    let restarted: Promise<unknown> | undefined;
    for await (const event of reins.events(id)) {
      events.push(event);
      if (event.type === "message.delta" && !restarted) {
        restarted = server
          .stop(signal)
          .then(() => Promise.all([server.start(), reins.submit(id, { prompt: "echo back" })]));
      }
      if (event.type === "run.completed") break;
    }
    await restarted;

    assert.deepEqual(events, server.log(id));
    assert.match(streamed(events), /^1 \d+\n.*back$/s);
  });
}

test("a stream starts after a cursor", async (t) => {
  const { server, reins, id } = await serve(t);
  await reins.submit(id, { prompt: "echo hi" });
  await untilRunEnds(reins.events(id)); // a cursor beyond the log is refused
  assert.deepEqual(await untilRunEnds(reins.events(id, { after: 2 })), server.log(id).slice(2));
});

test("a refusal ends a stream for good", async (t) => {
  const { reins, url, id } = await serve(t);
  await assert.rejects(reins.events("nothing").next(), { name: "ReinsError", status: 404, code: "not_found" });
  await assert.rejects(new Reins({ url, token: "wrong" }).events(id).next(), { status: 401, code: "unauthorized" });

  const opened = Promise.withResolvers<void>();
  const next = reins.events(id, { onState: (state) => state === "open" && opened.resolve() }).next();
  await opened.promise;
  await Promise.all([assert.rejects(next, { code: "not_found" }), reins.delete("/v1/sessions/{id}", { path: { id } })]);
});

test("an abort ends a stream quietly in any state, and frees its connection", async (t) => {
  const { reins, line, id } = await serve(t);
  for (const when of ["connecting", "open", "reconnecting"]) {
    if (when === "reconnecting") line.faults.push({ after: 0, does: "cut" });
    const stop = new AbortController();
    const events = reins.events(id, { signal: stop.signal, onState: (state) => state === when && stop.abort() });
    assert.deepEqual(await Array.fromAsync(events), []);
  }
  while (line.streams > 0) await setImmediate();
});

test("leaving the loop frees the connection", async (t) => {
  const { reins, line, id } = await serve(t);
  await reins.submit(id, { prompt: "echo hi" });
  for await (const _ of reins.events(id)) {
    assert.equal(line.streams, 1);
    break;
  }
  while (line.streams > 0) await setImmediate();
});

test("activity tells of a session's changes, also after a cut", async (t) => {
  const { server, reins, line, id } = await serve(t);
  line.faults.push({ after: 30, does: "cut" });
  const body = { name: "pears" };
  for await (const change of reins.activity()) {
    if (change.type === "ready") await server.client.patch("/v1/sessions/{id}", { path: { id }, body });
    if (change.type === "session.changed" && change.session.name === "pears") break;
  }
  assert.equal(line.faults.length, 0);
});

test("a job's progress ends with done, or else throws", async () => {
  const probe = (frames: string) => {
    const fetch = async () => new Response(frames, { headers: { "Content-Type": "text/event-stream" } });
    const reins = new Reins({ url: "http://127.0.0.1", fetch });
    return Array.fromAsync(reins.progress("/v1/harnesses/{name}/probe", { path: { name: "load" } }));
  };
  const begun = ': heartbeat\n\nevent: newer\ndata: ?\n\ndata: {"type":"progress"}\n\n';
  const problem = 'event: problem\ndata: {"status":409,"code":"busy","detail":"Wait."}\n\n';

  assert.deepEqual(await probe(`${begun}data: {"type":"done"}\n\n`), [{ type: "progress" }, { type: "done" }]);
  await assert.rejects(probe(begun), { code: "unreachable" });
  await assert.rejects(probe(begun + problem), { status: 409, code: "busy", message: "Wait." });
});
