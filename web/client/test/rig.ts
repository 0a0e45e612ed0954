import type { TestContext } from "node:test";
import { Server } from "../../e2e/rig/server.ts";
import { Reins, type SessionEvent } from "../src/index.ts";
import { Line } from "./line.ts";

/** Starts a real server with one session on loadagent, and a client that reaches it over a faulty line. */
export async function serve(t: TestContext) {
  const server = new Server("serve");
  t.after(() => server.close());
  server.addLoadagent();
  await server.start();
  const line = new Line(server.url);
  t.after(() => line.close());
  const url = await line.open();
  const reins = new Reins({ url, token: server.token });
  const { id } = await reins.post("/v1/sessions", { body: { harness: "load" } });
  return { server, line, url, reins, id };
}

export async function untilRunEnds(stream: AsyncIterable<SessionEvent>): Promise<SessionEvent[]> {
  const events = [];
  for await (const event of stream) {
    events.push(event);
    if (["run.completed", "run.failed", "run.cancelled"].includes(event.type)) break;
  }
  return events;
}

export function streamed(events: SessionEvent[]): string {
  return events.map((event) => (event.type === "message.delta" ? event.data.text : "")).join("");
}
