import { numbers } from "./rig/chat.ts";
import { claude, codex, expect, harnesses, test } from "./rig/test.ts";

/** What Chromium reports of requests to a server that has gone. */
const serverGone = /^Failed to load resource: (net::ERR_|.* status of 503)/;

for (const harness of harnesses) {
  test(`${harness.title}: reload in mid-stream`, async ({ chat, page }) => {
    await chat.begin({ harness: harness.name });
    const goOn = await chat.countHalfway(300);
    await page.reload();
    await expect(chat.rows("Assistant")).toHaveText(numbers(150));
    await expect(chat.button("Stop")).toBeVisible();

    // And once more while the words flow.
    goOn();
    await expect(chat.rows("Assistant")).toContainText("151");
    await page.reload();
    await chat.ended(1);
    await expect(chat.rows("Assistant")).toHaveText(numbers(300));
    await chat.matchesLog();
  });
}

for (const [harness, signal] of [
  [claude, "SIGKILL"],
  [codex, "SIGTERM"],
] as const) {
  test(`${harness.title}: restart the server in mid-stream, by ${signal}`, async ({ chat, server, tolerated }) => {
    tolerated.push(serverGone);
    await chat.begin({ harness: harness.name });
    await chat.countHalfway(40);
    await server.stop(signal);
    await expect(chat.page.getByText(/Reconnecting/).first()).toBeVisible();
    if (harness === claude) await chat.audit("offline");
    await server.start();

    // The page is not reloaded, and needs no new login.
    await chat.ended(1);
    await chat.run("say Back again.");
    await expect(chat.rows("Assistant")).toHaveText([numbers(20), "Back again."]);
    await expect(chat.page.getByText(/Reconnecting/)).toHaveCount(0);
    await chat.matchesLog();
  });
}

test("a prompt whose answer is lost runs once", async ({ chat, page, tolerated }) => {
  tolerated.push(serverGone);
  await chat.begin({ harness: codex.name });
  await page.route("**/runs", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  const retried = page.waitForResponse("**/runs");
  await chat.run("say Only once.");
  await retried;
  await chat.run("say Next.");
  await expect(chat.rows("Assistant")).toHaveText(["Only once.", "Next."]);
  await chat.matchesLog();
});
