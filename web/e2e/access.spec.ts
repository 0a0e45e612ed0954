import type { Locator } from "@playwright/test";
import { audit } from "./rig/audit.ts";
import { claude, codex, expect, test } from "./rig/test.ts";

test("the link works once, and logging out ends the login", async ({ chat, page, server, browser, tolerated }) => {
  await chat.home();
  tolerated.push(/status of 401 /);
  await expect(chat.composer).toBeVisible();
  expect(page.url()).toBe(`${server.url}/`);
  expect(await page.evaluate(() => document.cookie)).toBe("");
  expect((await page.request.get(`${server.url}/v1/sessions`)).status(), "the cookie alone").toBe(401);

  await using elsewhere = await browser.newContext();
  const stranger = await elsewhere.newPage();
  await stranger.goto(server.greeting);
  await expect(stranger.getByRole("heading")).toContainText("has been used");
  await audit(stranger, "used-link");

  await chat.button("Preferences").click();
  await expect(page.getByRole("menu")).toBeVisible();
  await chat.audit("preferences");
  await page.getByRole("menuitem", { name: "Log out" }).click();
  await chat.button("Log out").click();
  await expect(page.getByText("This browser is not logged in")).toBeVisible();
  await chat.audit("logged-out");
  expect((await page.reload())?.status()).toBe(401);
});

test("the keyboard alone picks, sends, approves, stops and finds", async ({ chat, page }) => {
  await chat.home();
  const { keyboard } = page;
  async function reach(target: Locator, key: string) {
    await expect(target).toBeVisible();
    await expect(async () => {
      if (!(await target.evaluate((element) => element === document.activeElement))) await keyboard.press(key);
      expect(await target.evaluate((element) => element === document.activeElement)).toBe(true);
    }).toPass({ intervals: [0] });
  }
  async function enter(text: string) {
    await keyboard.press("Control+i");
    await expect(chat.composer).toBeFocused();
    await keyboard.type(text);
    await keyboard.press("Enter");
  }

  await expect(chat.composer).toBeFocused();
  await reach(chat.button("Harness: Claude Code"), "Tab");
  await keyboard.press("Enter");
  await reach(page.getByRole("menuitemradio", { name: codex.title }), "ArrowDown");
  await keyboard.press("Enter");
  await expect(page.getByRole("menu")).toBeHidden();
  await expect(chat.button("Harness: Codex")).toBeFocused();

  await enter("write keys.txt typed");
  await expect(chat.request("Approval")).toBeVisible();
  await expect(page).toHaveTitle(/^\(1\)/);
  await keyboard.press("Alt+a");
  await expect(chat.request("Approval")).toBeFocused();
  await reach(chat.button("Allow once"), "Tab");
  await keyboard.press("Enter");
  await chat.ended(1);
  expect(chat.file("keys.txt")).toBe("typed\n");

  await enter("hang");
  await expect(chat.button("Stop")).toBeVisible();
  await keyboard.press("Escape");
  await expect(chat.rows("End of run").last()).toContainText("Stopped");

  await keyboard.press("Control+Shift+o");
  await expect(page.getByRole("heading", { name: "New chat" })).toBeVisible();
  await keyboard.press("Control+k");
  await keyboard.type("keys");
  await keyboard.press("Enter");
  await chat.ended(2);
  await keyboard.press("Control+/");
  await expect(page.getByRole("dialog", { name: "Keyboard shortcuts" })).toBeVisible();
  await chat.audit("shortcuts");
});

test.describe(() => {
  test.use({ viewport: { width: 375, height: 700 }, isMobile: true, hasTouch: true });

  test("a phone chats, approves and finds its way", async ({ chat, page }) => {
    await chat.home();
    await expect(chat.button(`Harness: ${claude.title}`)).toBeVisible();
    await chat.audit("phone-new-chat");
    await chat.composer.fill(`write a/long/way/down/to/a/file/of/wide/lines.txt ${"wide".repeat(40)}`);
    await chat.button("Send").tap();
    for (const name of ["Allow once", "Deny", "Stop"]) await expect(chat.button(name)).toBeInViewport({ ratio: 1 });
    await chat.audit("phone-approval");
    await chat.button("Allow once").tap();
    await chat.ended(1);

    await chat.button("Show the sidebar").tap();
    await expect(page.getByRole("navigation", { name: "Sessions" }).getByRole("listitem")).toHaveCount(1);
    await chat.audit("phone-sidebar");
    await chat.button("Preferences").click();
    await chat.audit("phone-preferences");
    await page.keyboard.press("Escape");
    await expect(page.getByRole("menu")).toBeHidden();
    await page.getByRole("link", { name: "Harnesses" }).tap();
    await expect(chat.button("Probe Codex")).toBeInViewport({ ratio: 1 });
    await chat.audit("phone-harnesses");
  });
});
