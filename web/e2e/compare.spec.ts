import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Server } from "./rig/server.ts";
import { expect, test } from "./rig/test.ts";

const git = ({ dir }: Server, ...args: string[]) =>
  execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], {
    cwd: dir,
    encoding: "utf8",
  });

test.beforeEach(({ server }) => {
  server.write("README.md", "An orchard.\n");
  git(server, "add", ".");
  git(server, "commit", "--quiet", "--message=Begin");
});

test("a comparison is started, ranked, applied and discarded", async ({ chat, page, server }) => {
  await chat.home();
  await page.getByRole("link", { name: "Compare" }).click();
  await page.getByRole("textbox", { name: "Task" }).fill("write fruit.txt <b>pears</b>");
  // Both write the same, so the check goes by the branch, which is named for the harness.
  await page.getByLabel("Check").fill("touch built.o; cat fruit.txt; git branch --show-current | grep codex");
  await page.getByLabel("Harness 1").selectOption("claude");
  await page.getByLabel("Harness 2").selectOption("codex");
  await chat.audit("compare-form");
  await chat.button("Start 2 attempts").click();

  const ranking = page.getByRole("region", { name: "Ranking", exact: true });
  await expect(ranking.getByRole("rowheader")).toHaveText(["codex", "claude"]);
  const codex = page.getByRole("article", { name: "codex" });
  const claude = page.getByRole("article", { name: "claude" });
  await expect(codex).toContainText(/Winner\s*Passed/);
  await expect(codex).toContainText("1 file");
  await expect(codex.getByRole("button", { name: /fruit\.txt/ })).toBeVisible();
  await expect(claude).toContainText("The check exited with 1");
  await expect(claude.locator("details pre")).toHaveText("<b>pears</b>");
  expect(git(server, "status", "--porcelain")).toBe("");
  await chat.audit("compare-results");

  await claude.getByRole("button", { name: "Apply" }).click();
  await expect(page.getByRole("dialog")).toContainText("It did not pass.");
  await chat.button("Cancel").click();
  await codex.getByRole("button", { name: "Apply" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Apply", exact: true }).click();
  await expect(codex).toContainText("Applied");
  expect(readFileSync(join(server.dir, "fruit.txt"), "utf8")).toBe("<b>pears</b>\n");
  expect(existsSync(join(server.dir, "built.o"))).toBe(false);

  await claude.getByRole("link", { name: "Open the session" }).click();
  await expect(chat.feed).toContainText("write fruit.txt");
  await page.goBack();
  await chat.button("Discard").click();
  await chat.button("Discard and lose the work").click();
  await expect(page.getByRole("form", { name: "New comparison" })).toBeVisible();
  expect(git(server, "branch").trim().split("\n")).toHaveLength(1);
});

test("comparisons of the terminal are watched and stopped, and one that died says so", async ({
  chat,
  page,
  server,
}) => {
  server.addLoadagent();
  const begin = (task: string) =>
    server.spawn("compare", "-H", "load", "--repeat", "2", "-j", "1", "--check", "sleep 300", task);
  const [stopped, killed] = [begin("echo first"), begin("echo second")];
  await chat.home();
  await page.getByRole("link", { name: "Compare" }).click();
  const list = page.getByRole("region", { name: "Comparisons" });
  await list.getByRole("link", { name: /echo first/ }).click();
  await expect(page.getByRole("article", { name: "load" })).toContainText("Checking");
  await chat.audit("compare-running");
  await page.getByLabel("Task and round").selectOption({ index: 1 });
  await expect(page.getByRole("article", { name: "load" })).toContainText("Queued");

  const exited = once(stopped, "exit");
  await chat.button("Stop").click();
  await expect(page.getByRole("article", { name: "load" })).toContainText("Cancelled");
  expect((await exited)[0]).toBe(130);

  await page.goBack();
  const row = list.getByRole("link", { name: /echo second/ });
  await expect(row).toContainText("Running");
  killed.kill("SIGKILL");
  await expect(row).toContainText("Interrupted");
  await chat.audit("compare-list");
  await row.click();
  await expect(page.getByText("The process that ran this comparison died.")).toBeVisible();
});
