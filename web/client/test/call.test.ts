import assert from "node:assert/strict";
import { test } from "node:test";
import { Reins } from "../src/index.ts";
import { serve, streamed, untilRunEnds } from "./rig.ts";

test("a submit whose answer is lost runs once", async (t) => {
  const { server, reins, line, id } = await serve(t);
  line.faults.push({ after: 0, does: "cut" }, { after: 20, does: "cut" });
  const run = await reins.submit(id, { prompt: "echo one" });
  await untilRunEnds(reins.events(id));
  await reins.submit(id, { prompt: "echo two" });
  await untilRunEnds(reins.events(id, { after: server.log(id).find((e) => e.type === "run.completed")?.seq }));

  assert.equal(line.faults.length, 0);
  assert.equal(server.log(id)[0]?.run, run.id);
  assert.equal(streamed(server.log(id)), "onetwo");
});

test("a key of the caller's holds across calls and restarts", async (t) => {
  const { server, reins, id } = await serve(t);
  const first = await reins.submit(id, { prompt: "echo one" }, { key: "k" });
  await server.stop();
  await server.start();
  assert.equal((await reins.submit(id, { prompt: "echo one" }, { key: "k" })).id, first.id);
  await assert.rejects(reins.submit(id, { prompt: "echo other" }, { key: "k" }), { code: "invalid" });
});

test("a list goes through every page", async (t) => {
  const { reins, id } = await serve(t);
  const ids = [id];
  for (let n = 0; n < 4; n++) ids.unshift((await reins.post("/v1/sessions", { body: { harness: "load" } })).id);
  const listed = await Array.fromAsync(reins.list("/v1/sessions", { query: { limit: 2, search: undefined } }));
  assert.deepEqual(
    listed.map((session) => session.id),
    ids,
  );
});

test("a problem becomes an error with its code and message", async (t) => {
  const { reins } = await serve(t);
  const body = { name: "pears", harness: "load" };
  await reins.post("/v1/sessions", { body });
  await assert.rejects(reins.post("/v1/sessions", { body }), { status: 409, code: "name_taken", message: /pears/ });
});

test("text in a path stays one value", async (t) => {
  const { reins, id } = await serve(t);
  for (const text of [`${id}?x`, `${id}#x`, `${id}/usage`]) {
    await assert.rejects(reins.get("/v1/sessions/{id}", { path: { id: text } }), { status: 404 });
  }
  for (const text of ["", ".", ".."]) {
    await assert.rejects(reins.get("/v1/sessions/{id}", { path: { id: text } }), { code: "invalid" });
  }
});

test("an attachment comes back as it was sent", async (t) => {
  const { reins, id } = await serve(t);
  const bytes = Buffer.from([0, 255, 10, 13, 128]);
  await reins.submit(id, { prompt: "echo hi", attachments: [{ name: "a.bin", data: bytes.toString("base64") }] });
  const prompt = (await untilRunEnds(reins.events(id))).find((event) => event.type === "message.user");
  const blob = await reins.blob(id, prompt?.data.attachments?.[0]?.blob ?? "");
  assert.deepEqual(Buffer.from(await blob.arrayBuffer()), bytes);
});

test("no answer is unreachable, and an abort keeps its reason", async (t) => {
  const { server, id } = await serve(t);
  await server.stop();
  await assert.rejects(server.client.get("/v1/server"), { status: 0, code: "unreachable", message: /127\.0\.0\.1/ });
  const signal = AbortSignal.timeout(50);
  await assert.rejects(server.client.submit(id, { prompt: "hi" }, { signal }), { name: "TimeoutError" });
});

test("an answer from something else is not taken for the server's", async () => {
  for (const status of [200, 404, 502]) {
    const reins = new Reins({ url: "http://127.0.0.1", fetch: async () => new Response("<h1>Proxy</h1>", { status }) });
    await assert.rejects(reins.get("/v1/server"), { status, code: "unreachable" });
    if (status < 500) await assert.rejects(reins.events("s").next(), { status, code: "unreachable" });
  }
});

test("a missing or malformed address is refused at once", () => {
  for (const url of [undefined, "127.0.0.1:8080"]) assert.throws(() => new Reins({ url }), /reins serve/);
});

/** Never called: the type check is the test. */
export async function typesRefuseMistakes(reins: Reins) {
  // @ts-expect-error no such route
  await reins.get("/v1/nothing");
  // @ts-expect-error the route takes no POST
  await reins.post("/v1/server");
  // @ts-expect-error the id is missing
  await reins.get("/v1/sessions/{id}");
  // @ts-expect-error a stream is no JSON
  await reins.get("/v1/activity");
  // @ts-expect-error no such permission
  await reins.post("/v1/sessions", { body: { permission: "all" } });
  for await (const event of reins.events("s")) {
    // @ts-expect-error only some events have a text
    event.data.text;
  }
}
