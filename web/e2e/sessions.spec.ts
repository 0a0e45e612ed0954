import { join } from "node:path";
import { claude, codex, expect, harnesses, test } from "./rig/test.ts";

for (const harness of harnesses) {
  test(`${harness.title}: a fork goes its own way`, async ({ chat, page }) => {
    await chat.begin({ harness: harness.name });
    await chat.run("say Shared.");
    const original = chat.id;
    await chat.act("Fork");
    await expect(page.getByRole("link", { name: "Original" })).toBeVisible();
    await chat.ended(1);
    await chat.run("say Forked.");
    await expect(chat.rows("Assistant")).toHaveText(["Shared.", "Forked."]);
    await chat.matchesLog();

    await page.getByRole("link", { name: "Original" }).click();
    await expect(chat.rows("Assistant")).toHaveText(["Shared."]);
    expect(chat.id).toBe(original);
    await chat.matchesLog();
  });
}

test("sessions are listed by project, found, renamed and deleted", async ({ chat, page, server, tolerated }) => {
  tolerated.push(/status of 409 /);
  server.write("nursery/seeds.txt", "");
  await server.client.post("/v1/sessions", {
    body: { harness: codex.name, name: "taken", dir: join(server.dir, "nursery") },
  });
  await chat.begin({ harness: codex.name });
  await chat.run("say Medlars keep.");
  const sidebar = page.getByRole("navigation", { name: "Sessions" });
  const entries = sidebar.getByRole("listitem");
  await expect(sidebar.getByRole("region", { name: "nursery" }).getByRole("link")).toHaveText(/taken/);
  await expect(sidebar.getByRole("region", { name: "orchard" }).getByRole("link")).toHaveText(/Medlars/);

  await sidebar.getByRole("searchbox").fill("medlars");
  await expect(entries).toHaveText([/Medlars/]);
  await sidebar.getByRole("searchbox").clear();
  await expect(entries).toHaveCount(2);

  const dialog = page.getByRole("dialog");
  await chat.act("Rename");
  await dialog.getByLabel("Name", { exact: true }).fill("taken");
  await chat.button("Rename").click();
  await expect(dialog.getByRole("alert")).toContainText("taken");
  await chat.audit("rename");
  await dialog.getByLabel("Name", { exact: true }).fill("winter");
  await chat.button("Rename").click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("winter");
  expect((await server.client.get("/v1/sessions/{id}", { path: { id: "winter" } })).id).toBe(chat.id);

  await chat.act("Delete");
  await chat.button("Delete").click();
  await expect(entries).toHaveText([/taken/]);
  await expect(server.client.get("/v1/sessions/{id}", { path: { id: "winter" } })).rejects.toMatchObject({
    status: 404,
  });
});

test("a new chat runs in the workspace that was picked", async ({ chat, page, server }) => {
  await chat.home();
  server.write("nursery/seeds.txt", "sown");
  await expect(chat.button("Harness: Claude Code")).toBeVisible();
  await chat.audit("new-chat");
  await chat.button(/^Workspace:/).click();
  await page.getByRole("menuitem", { name: "Browse folders" }).click();
  await expect(page.getByRole("option", { name: "nursery" })).toBeVisible();
  await chat.audit("workspace");
  await page.getByRole("option", { name: "nursery" }).click();
  await expect(page.getByRole("dialog")).toContainText("no folders");
  await chat.button("Use this folder").click();

  await chat.run("read seeds.txt");
  await expect(chat.rows("Assistant")).toContainText("sown");
});

test("the meter shows usage by harness, and compacts", async ({ chat, page }) => {
  await chat.begin({ harness: codex.name });
  await chat.run("say One.");
  await chat.pick("Harness", claude.title);
  await chat.run("say Two.");

  await chat.button(/^Context and usage/).click();
  await expect(page.getByRole("progressbar", { name: "Context used" })).toBeVisible();
  const rows = page.getByRole("table", { name: "Tokens and cost" }).getByRole("row");
  // Each of the model's responses takes 100 tokens, and 40 from the cache, and gives 20.
  await expect(rows).toHaveText([/Harness/, /Claude Code100.*20/, /Codex100.*20/, /Total200.*40/]);
  await chat.audit("meter");
  await chat.button("Compact").click();
  await expect(chat.rows("Compaction")).toContainText("Context compacted");
  expect(chat.events("context.compacted")).toHaveLength(1);
});
