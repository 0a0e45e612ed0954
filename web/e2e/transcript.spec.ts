import type { Page } from "@playwright/test";
import { numbers } from "./rig/chat.ts";
import { claude, expect, test } from "./rig/test.ts";

const scrollerOf = (page: Page) => page.getByRole("region", { name: "Transcript" });

/** Holds back the requests that match, until the result is called. */
async function hold(page: Page, url: RegExp): Promise<() => void> {
  const { promise, resolve } = Promise.withResolvers<void>();
  await page.route(url, (route) => promise.then(() => route.continue()));
  return resolve;
}

function setHidden(page: Page, hidden: boolean): Promise<void> {
  return page.evaluate((value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, hidden);
}

/**
 * The list takes scrolling to have ended after 150 ms, and then corrects less for rows that it has yet to measure.
 * This makes that come first, as it can on a slow machine.
 */
async function endScrollsAtOnce(page: Page): Promise<void> {
  await page.addInitScript(() => {
    const later = window.setTimeout;
    const hasty = (work: () => void, delay?: number) => (delay === 150 ? queueMicrotask(work) : later(work, delay));
    Object.assign(window, { setTimeout: hasty });
  });
}

test.describe(() => {
  test.use({ long: true });

  test("an older page leaves the reader's place alone", async ({ chat, page }) => {
    await endScrollsAtOnce(page);
    await chat.home();
    const release = await hold(page, /recap\?before=[1-9]/);
    await page.getByRole("link", { name: /long/ }).click();
    await expect(chat.feed.getByText("Answer 5000.")).toBeInViewport();

    await scrollerOf(page).evaluate((element) => element.scrollTo(0, 0));
    const top = chat.feed.locator('[aria-posinset="1"]');
    await expect(top).toBeInViewport();
    const row = chat.rows("You").filter({ hasText: await top.innerText() });
    const place = async () => (await row.boundingBox())?.y ?? Number.NaN;
    const before = await place();
    release();
    await expect(row).not.toHaveAttribute("aria-posinset", "1");
    await expect.poll(async () => Math.abs((await place()) - before)).toBeLessThan(2);
  });
});

test("a stream is followed until the reader scrolls up, and by a hidden tab not at all", async ({ chat, page }) => {
  await chat.begin({ harness: claude.name });
  await chat.run(`think Hmm.\nthen say ${"Filler.\n\n".repeat(100)}`);
  await scrollerOf(page).evaluate((element) => element.scrollTo(0, 0));
  const thought = chat.button(/^Thought/);
  await thought.click();

  const goOn = await chat.countHalfway(40);
  await expect(chat.rows("Status")).toBeInViewport();
  await expect(thought).toHaveCount(0);
  await scrollerOf(page).evaluate((element) => element.scrollTo(0, 0));
  await expect(thought).toHaveAttribute("aria-expanded", "true");

  const letGo = page.waitForEvent("requestfailed", (request) => request.url().includes("/events?"));
  await setHidden(page, true);
  await letGo;
  goOn();
  await expect.poll(() => chat.events("run.completed")).toHaveLength(2);
  await setHidden(page, false);
  await expect(page.getByText("The run has finished.")).toBeAttached();
  await expect(thought).toBeInViewport();
  await chat.button("Jump to latest").click();
  await expect(chat.rows("Assistant").last()).toHaveText(numbers(40));
});

test("an approval that is too large for the log cannot be given until it is whole", async ({ chat, page, server }) => {
  await chat.begin({ harness: claude.name });
  const release = await hold(page, /\/events\/\d+$/);
  const prompt = `write ${server.dir}/big.txt ${`${"x".repeat(1500)}\n`.repeat(190)}The last line.`;
  await server.client.submit(chat.id, { prompt });
  await expect(chat.button("Allow once")).toBeDisabled();
  release();
  await expect(chat.request("Approval")).toContainText("The last line.");
  await chat.button("Allow once").click();
  await expect.poll(() => chat.file("big.txt")).toContain("The last line.");
});
