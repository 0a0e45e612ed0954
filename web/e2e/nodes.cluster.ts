import { given, Server } from "./rig/server.ts";
import { test as base, expect } from "./rig/test.ts";

async function lend(use: (server: Server) => Promise<void>, ...args: string[]) {
  const server = new Server("web", "--no-open", "--database", given("CLUSTER"), ...args);
  server.addLoadagent();
  await server.start();
  await use(server);
  await server.close();
}

const test = base.extend<{ other: Server }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from it
  server: ({}, use) => lend(use, "--node", "alder"),
  other: ({ server: _ }, use) => lend(use, "--node", "birch", "--label", "gpu,region=eu", "--capacity", "2"),
});

test("a chat and a flow run on another node, which is drained and forgotten", async ({ chat, page, other }) => {
  const header = page.locator("header");
  const birch = page.getByRole("list", { name: "Nodes" }).getByRole("listitem").filter({ hasText: "birch" });
  const go = (name: string) => page.getByRole("link", { name, exact: true }).click();
  await chat.home();
  await chat.button("Node: alder").click();
  await expect(page.getByRole("menuitemradio", { name: /^birch/ })).toContainText("gpu");
  await chat.audit("node-picker");
  const described = page.waitForResponse(/server\?node=birch/);
  await page.getByRole("menuitemradio", { name: /^birch/ }).click();
  await (await described).finished();
  await expect(chat.button("Node: birch")).toBeVisible();
  await chat.audit("node-new-chat");
  await chat.run("echo from afar");
  await expect(header).toContainText("birch");
  const session = await other.client.get("/v1/sessions/{id}", { path: { id: chat.id } });
  expect([session.node, session.dir]).toEqual(["birch", other.dir]);
  await chat.audit("node-session");

  await go("Nodes");
  await expect(birch).toContainText(/Upgpuregion=eu0 at work · takes 2 flows at once · has load ready/);
  await chat.button("Drain birch").click();
  await expect(birch).toContainText("Drained");
  await chat.audit("nodes");

  other.write(".reins/flows/greet.yaml", "steps:\n  hello:\n    harness: load\n    prompt: echo hello\n");
  await other.client.put("/v1/trust", { query: { dir: other.dir } });
  await go("Flows");
  await page.getByText("greet", { exact: true }).click();
  await page.getByRole("checkbox", { name: "gpu" }).check();
  await chat.audit("node-flows");
  await chat.button("Run").click();
  await expect(header).toContainText("Queued");
  await chat.audit("node-flow-queued");
  await other.client.post("/v1/nodes/{name}/undrain", { path: { name: "birch" } });
  await expect(header).toContainText(/Completed.*birch/);

  await go("Nodes");
  await other.stop();
  await expect(birch).toContainText("Stopped");
  await chat.audit("nodes-stopped");
  await chat.button("Forget birch").click();
  await expect(birch).toHaveCount(0);
  await go("New chat");
  await expect(chat.button("Node: alder")).toBeVisible();
});
