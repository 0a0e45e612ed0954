import { claude, codex, expect, test } from "./rig/test.ts";

test("a run outlives a rate limit, and stops at its budget", async ({ chat, page }) => {
  await chat.begin({ harness: claude.name, permission: "auto" });
  await chat.button("Limits: none").click();
  await page.getByRole("menuitemcheckbox", { name: codex.title }).click();
  await chat.audit("limits");
  await page.keyboard.press("Escape");
  await expect(chat.button("Limits: Then Codex")).toBeVisible();

  await chat.run("write a.txt hi\nthen limit\nthen say Finished.");
  await expect(chat.rows("Switch")).toContainText("Claude Code is rate limited, so Codex carries on");
  await expect(chat.rows("Assistant").last()).toHaveText("Finished.");
  await expect(chat.rows("End of run")).toContainText(codex.title);
  await chat.audit("failover");

  await chat.button(/^Limits:/).click();
  await page.getByRole("menuitem", { name: "Budget" }).click();
  await page.getByLabel("Tokens", { exact: true }).fill("1");
  await chat.audit("budget");
  await chat.button("Save").click();
  await chat.run("run true\nthen hang");
  await expect(chat.rows("End of run").last()).toContainText("Over budget");

  await page.getByRole("link", { name: "Harnesses" }).click();
  await expect(page.getByRole("main")).toContainText(/Rate limited until/);
});
