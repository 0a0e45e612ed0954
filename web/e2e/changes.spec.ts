import { readFileSync } from "node:fs";
import { join } from "node:path";
import { claude, codex, expect, test } from "./rig/test.ts";

test("changes are reviewed, undone and brought back", async ({ chat, page, server, tolerated }) => {
  tolerated.push(/status of 409 /);
  server.write("trees.txt", "apple\npear\nplum\n");
  server.write("old.txt", "to be moved\n");
  await chat.begin({ harness: codex.name, permission: "auto" });
  await chat.run("run sed -i s/pear/quince/ trees.txt && mv old.txt '<b>new.txt' && printf '\\0' > seed.bin");
  await chat.run("write notes.md Prune in winter.");
  await expect(chat.rows("Changed files")).toHaveText([/Changed 3 files/, /Changed 1 file/]);

  const panel = page.getByRole("complementary", { name: "Changes" });
  const dialog = page.getByRole("dialog");
  await chat.button("Changes").click();
  await expect(panel.getByRole("listitem")).toHaveText([/old.txt → <b>new.txt/, /Prune/, /Binary/, /pear.*quince/]);
  await chat.audit("changes");

  await chat.rows("Changed files").first().getByRole("button", { name: "Review" }).click();
  await expect(panel.getByRole("listitem")).toHaveCount(3);
  server.write("trees.txt", "mine\n");
  await chat.button("Undo from this run on").click();
  await dialog.getByRole("button", { name: "Undo" }).click();
  await expect(dialog.getByRole("alert")).toContainText("trees.txt");
  expect([chat.file("trees.txt"), chat.file("old.txt")]).toEqual(["mine\n", undefined]);
  await chat.audit("undo");
  await dialog.getByRole("checkbox").check();
  await dialog.getByRole("button", { name: "Undo" }).click();
  await expect(chat.rows("Undo")).toHaveText(/Undid/);
  expect(["trees.txt", "old.txt", "notes.md"].map((name) => chat.file(name))).toEqual([
    "apple\npear\nplum\n",
    "to be moved\n",
    undefined,
  ]);
  await chat.button("Show all").click();
  await expect(panel).toContainText("No file has changed");

  await chat.button("Redo").click();
  await dialog.getByRole("button", { name: "Undo" }).click();
  await expect(chat.rows("Undo")).toHaveText([/Undid/, /Brought back/]);
  expect(chat.file("trees.txt")).toBe("mine\n");

  await chat.button("Fork from here").first().click();
  await dialog.getByRole("checkbox").check();
  await chat.audit("fork-from-turn");
  await chat.button("Fork").click();
  await expect(page.getByRole("link", { name: "Original" })).toBeVisible();
  await chat.ended(1);
  const { dir } = await server.client.get("/v1/sessions/{id}", { path: { id: chat.id } });
  expect(readFileSync(join(dir, "trees.txt"), "utf8")).toBe("apple\nquince\nplum\n");
});

test("a worktree's work stays apart until it is merged, and is not lost unasked", async ({ chat, page, tolerated }) => {
  tolerated.push(/status of 409 /);
  await chat.home();
  await chat.pick("Harness", claude.title);
  await chat.pick("Permission", "Auto");
  await page.getByRole("checkbox", { name: /worktree/ }).check();
  await chat.run("write graft.txt cleft");
  expect(chat.file("graft.txt")).toBeUndefined();
  await expect(page.getByRole("region", { name: "orchard" }).getByRole("link")).toHaveText(/graft/);

  const panel = page.getByRole("complementary", { name: "Changes" });
  const dialog = page.getByRole("dialog");
  await chat.button("Changes").click();
  await expect(panel.getByRole("listitem")).toHaveText([/graft.txt.*cleft/]);
  await chat.audit("worktree");
  await chat.button("Discard").click();
  await dialog.getByRole("button", { name: "Discard" }).click();
  await expect(dialog.getByRole("checkbox", { name: /unmerged/ })).not.toBeChecked();
  await chat.audit("discard");
  await chat.button("Cancel").click();

  await chat.button("Merge").click();
  await expect(panel).toContainText("Merged 1 file into orchard.");
  expect(chat.file("graft.txt")).toContain("cleft");
  await chat.button("Discard").click();
  await dialog.getByRole("button", { name: "Discard" }).click();
  await expect(panel).toContainText("Discarded.");
});
