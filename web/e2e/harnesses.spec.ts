import { expect, test } from "./rig/test.ts";

test.describe(() => {
  test.use({ scripted: false });

  test("the first run shows what is missing, and the fix", async ({ chat, page, server }) => {
    await chat.home();
    await expect(page.getByRole("heading", { name: "Set up a harness to begin" })).toBeVisible();
    const codex = page.getByRole("listitem", { name: "Codex", exact: true });
    await chat.button("Install Codex").click();
    await expect(codex.getByRole("alert")).toContainText("npm"); // which tests do not have
    await chat.audit("first-run");

    server.installHarnesses();
    await chat.button("Check again").click();
    await expect(codex.getByRole("heading")).toContainText(/login/i);
    await expect(codex).toContainText(/codex login/);
  });
});

test("the harness page shows features, and a probe as it goes", async ({ chat, page }) => {
  await chat.home();
  await page.getByRole("link", { name: "Harnesses" }).click();
  await page.getByRole("link", { name: "Features" }).click();
  await page.getByLabel("Installed only").check();
  await chat.button(/^Resume on Codex: Supported/).click();
  await expect(page.getByRole("dialog")).toContainText("The harness provides it.");
  await chat.audit("features");
  await page.keyboard.press("Escape");

  await page.getByRole("link", { name: "Setup" }).click();
  const codex = page.getByRole("listitem", { name: "Codex", exact: true });
  await chat.button("Probe Codex").click();
  await expect(codex.getByRole("status")).toHaveText(/^Probing… [1-9]/);
  await expect(codex.getByRole("list", { name: "Findings" }).getByRole("listitem").first()).toBeVisible();
  await chat.audit("probe");
  await codex.getByRole("button", { name: /^(Cancel|Dismiss)$/ }).click();
  await expect(chat.button("Probe Codex")).toBeVisible();
});
