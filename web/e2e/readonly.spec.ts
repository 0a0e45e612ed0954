import { text } from "node:stream/consumers";
import { claude, expect, test } from "./rig/test.ts";

test("a read-only login watches, is told what it cannot do, and ends with its token", async ({
  chat,
  page,
  server,
  tolerated,
}) => {
  tolerated.push(/status of 40[13] /);
  const reins = async (...args: string[]) => (await text(server.spawn(...args).stdout)).trim();
  const { id } = await server.client.post("/v1/sessions", { body: { harness: claude.name } });
  await server.client.submit(id, { prompt: "write seen.txt hello" });
  await reins("tokens", "create", "wall", "--read-only");
  await page.goto(await reins("tokens", "link", server.url, "--as", "wall"));
  await expect(page.getByText("This page needs a full login")).toBeVisible();
  await chat.audit("read-only-home");

  await page.getByRole("link", { name: /write seen.txt/ }).click();
  await expect(page.getByText("This login can watch")).toBeVisible();
  await expect(chat.button("Allow once")).toBeDisabled();
  await expect(chat.composer).toBeHidden();
  await chat.audit("read-only-session");
  await reins("answer", id, "once");
  await expect(chat.rows("End of run")).toHaveCount(1);
  await chat.button("Changes").click();
  await expect(page.getByText("needs a full token or login")).toBeVisible();

  for (const name of ["Inbox", "Flows", "Schedules", "Compare", "Usage"]) {
    await page.getByRole("link", { name }).click();
    await expect(page.getByRole("heading", { level: 1 })).toContainText(name);
    await expect(page.getByRole("alert")).toHaveCount(0);
  }

  await reins("tokens", "revoke", "wall");
  await expect(page.getByText("This browser is not logged in")).toBeVisible();
});
