import { test as base, expect } from "@playwright/test";
import { Chat } from "./chat.ts";
import { Server } from "./server.ts";

export { expect };

/** The real harnesses, by their names in config and on the screen. */
export const claude = { name: "claude", title: "Claude Code" };
export const codex = { name: "codex", title: "Codex" };
export const harnesses = [claude, codex];
export type Harness = typeof claude;

interface Fixtures {
  /** Whether the server runs with --scripted, and so has harnesses. */
  scripted: boolean;
  /** Whether it has the session "long", of 10,000 messages. */
  long: boolean;
  server: Server;
  /** What Chromium itself may report in this test, such as a connection that the test has cut. */
  tolerated: RegExp[];
  /** A blank tab. Its `home`, `begin` or `open` logs in. */
  chat: Chat;
}

export const test = base.extend<Fixtures>({
  scripted: [true, { option: true }],
  long: [false, { option: true }],

  server: async ({ scripted, long }, use, info) => {
    const server = new Server("web", "--no-open", ...(scripted ? ["--scripted"] : []));
    if (scripted) server.installHarnesses();
    if (long) server.addLongSession();
    await server.start();
    await use(server);
    await server.close();
    if (info.status !== info.expectedStatus) await info.attach("stderr of reins", { body: server.stderr });
  },

  // Every test fails on an error in any of its tabs, or a request to anything but the server.
  tolerated: async ({ server, context }, use) => {
    const faults: string[] = [];
    const tolerated: RegExp[] = [];
    context.on("weberror", (error) => faults.push(`uncaught: ${error.error().stack}`));
    context.on("console", (message) => {
      if (message.type() === "error") faults.push(`${message.text()} (${message.location().url})`);
    });
    context.on("request", (request) => {
      if (new URL(request.url()).origin !== server.url) faults.push(`foreign request: ${request.url()}`);
    });
    await use(tolerated);
    await Promise.all(context.pages().map((page) => page.close()));
    expect(faults.filter((fault) => !tolerated.some((pattern) => pattern.test(fault)))).toEqual([]);
  },

  chat: async ({ server, page, tolerated: _ }, use) => {
    await use(new Chat(page, server));
  },
});
