import { gzipSync } from "node:zlib";
import { claude, expect, test } from "./rig/test.ts";

test("the first load is under 300 KB gzipped", async ({ server, page, tolerated: _ }) => {
  await server.client.post("/v1/sessions", { body: { harness: claude.name, name: "first" } });
  const files = new Set<string>();
  page.context().on("response", (response) => {
    if (response.ok() && !response.url().includes("/v1/")) files.add(response.url());
  });
  await page.goto(server.greeting);
  await page.getByRole("link", { name: "first" }).click();
  await expect(page.getByText("Nothing has been said yet")).toBeVisible();
  await expect(page.getByLabel("Message", { exact: true })).toBeEditable();

  let bytes = 0;
  for (const url of files) bytes += gzipSync(await (await page.request.get(url)).body()).length;
  console.log(`The first load has ${files.size} files, of ${bytes} bytes gzipped.`);
  expect([...files].filter((url) => url.endsWith(".js")).length).toBeGreaterThan(1);
  expect(bytes).toBeLessThan(300_000);
});

test.describe(() => {
  test.use({ long: true });

  test("a session of 10,000 messages opens at its end, scrolls to its start, and stays small", async ({ chat }) => {
    await chat.home();
    const elements = () => chat.page.evaluate(() => document.querySelectorAll("*").length);
    await chat.page.getByRole("link", { name: /long/ }).click();
    await expect(chat.rows("Assistant").last()).toContainText("Answer 5000.");
    await expect(chat.rows("Assistant").last()).toBeInViewport();

    let most = await elements();
    const scroller = chat.page.getByRole("region", { name: "Transcript" });
    const first = chat.feed.getByText("Question 1.", { exact: true });
    await expect(async () => {
      await scroller.evaluate((element) => element.scrollTo(0, 0));
      most = Math.max(most, await elements());
      expect(await first.isVisible()).toBe(true);
    }).toPass({ intervals: [50], timeout: 150_000 });

    await expect(chat.rows("You").first()).toHaveAttribute("aria-setsize", "15000");
    expect(most).toBeLessThan(2000);
    await chat.button("Jump to latest").click();
    await expect(chat.feed.getByText("Answer 5000.")).toBeInViewport();
  });
});
