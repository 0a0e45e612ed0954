// Drives the agent that the arguments start, over Claude Code and Codex on the scripted model.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";

const { agent, client } = acp.methods;
const place = { cwd: process.cwd(), mcpServers: [] };

/** Runs work against a new agent process, which must exit well once its input ends. */
async function connect(work) {
  const child = spawn(process.argv[2], process.argv.slice(3), { stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const editor = { updates: [], onPermission: () => assert.fail("nothing should need approval") };
  await acp
    .client({ name: "test" })
    .onNotification(client.session.update, ({ params }) => {
      editor.updates.push(params.update);
    })
    .onRequest(client.session.requestPermission, (request) => editor.onPermission(request))
    .connectWith(acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)), async (peer) => {
      const hello = await peer.request(agent.initialize, { protocolVersion: acp.PROTOCOL_VERSION });
      assert.equal(hello.agentInfo.name, "reins");
      await work(peer, editor);
    });
  child.stdin.end();
  assert.deepEqual(await exited, [0, null]);
}

async function prompt(peer, sessionId, text) {
  return (await peer.request(agent.session.prompt, { sessionId, prompt: [{ type: "text", text }] })).stopReason;
}

function texts(editor, kind) {
  return editor.updates.filter((update) => update.sessionUpdate === kind).map((update) => update.content.text);
}

/** Has the harness write a new file, and allows that after a look at the diff. */
async function write(peer, editor, sessionId, name, text) {
  let shown;
  editor.onPermission = ({ params }) => {
    shown = params.toolCall.content.find((item) => item.type === "diff");
    const { optionId } = params.options.find((option) => option.kind === "allow_once");
    return { outcome: { outcome: "selected", optionId } };
  };
  assert.equal(await prompt(peer, sessionId, `write ${name} ${text}`), "end_turn");
  assert.deepEqual(shown, { type: "diff", path: `${place.cwd}/${name}`, newText: `${text}\n` });
}

/** Cancels a turn while it waits for an approval, which the agent must withdraw. */
async function cancel(peer, editor, sessionId) {
  let withdrawn;
  editor.onPermission = async ({ signal }) => {
    withdrawn = once(signal, "abort");
    await peer.notify(agent.session.cancel, { sessionId });
    await withdrawn;
    return { outcome: { outcome: "cancelled" } };
  };
  assert.equal(await prompt(peer, sessionId, "write never.txt no"), "cancelled");
  assert.ok(await withdrawn);
}

let sessionId;
await connect(async (peer, editor) => {
  ({ sessionId } = await peer.request(agent.session.new, place));
  assert.equal(await prompt(peer, sessionId, "say remember the walrus"), "end_turn");
  assert.equal(texts(editor, "agent_message_chunk").join(""), "remember the walrus");
  await write(peer, editor, sessionId, "claude.txt", "one");
  await cancel(peer, editor, sessionId);
});

await connect(async (peer, editor) => {
  const { sessions } = await peer.request(agent.session.list, { cwd: place.cwd });
  assert.deepEqual(
    sessions.map((session) => [session.sessionId, session.title]),
    [[sessionId, "say remember the walrus"]],
  );
  await peer.request(agent.session.load, { sessionId, ...place });
  assert.deepEqual(texts(editor, "user_message_chunk"), [
    "say remember the walrus",
    "write claude.txt one",
    "write never.txt no",
  ]);
  assert.ok(editor.updates.some((update) => update.kind === "edit" && update.status === "completed"));

  const choice = { sessionId, configId: "harness", value: "codex" };
  const { configOptions } = await peer.request(agent.session.setConfigOption, choice);
  assert.equal(configOptions.find((option) => option.id === "harness").currentValue, "codex");
  await write(peer, editor, sessionId, "codex.txt", "two");
  assert.ok(editor.updates.some((update) => update.title?.startsWith("Switched claude → codex")));
  await cancel(peer, editor, sessionId);
});
