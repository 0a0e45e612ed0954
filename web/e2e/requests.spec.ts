import { once } from "node:events";
import { claude, codex, expect, harnesses, test } from "./rig/test.ts";

for (const harness of harnesses) {
  test(`${harness.title}: approve a diff, deny, answer a form`, async ({ chat }) => {
    chat.server.write("trees.txt", "apple\npear\nplum\n");
    await chat.begin({ harness: harness.name, allow: ["shell:cat *"] });
    const audited = harness === claude;

    await test.step("approve a diff", async () => {
      await chat.send("read trees.txt\nthen edit trees.txt pear => quince\nthen say Replaced.");
      const approval = chat.request("Approval");
      await expect(approval).toContainText("trees.txt");
      await expect(approval.locator("[data-type=removed]")).toHaveText(/pear$/);
      await expect(approval.locator("[data-type=added]")).toHaveText(/quince$/);
      expect(chat.file("trees.txt")).toBe("apple\npear\nplum\n");
      if (audited) await chat.audit("approval");
      await chat.button("Allow once").click();
      await chat.ended(1);
      await expect(chat.feed).toContainText("Allowed once");
      expect(chat.file("trees.txt")).toBe("apple\nquince\nplum\n");
    });

    await test.step("deny", async () => {
      await chat.send("run rm trees.txt\nthen say Kept.");
      await expect(chat.request("Approval")).toContainText("rm trees.txt");
      await chat.request("Approval").getByLabel("Reason").fill("We need it.");
      await chat.button("Deny").click();
      await chat.ended(2);
      await expect(chat.feed).toContainText("Denied");
      expect(chat.file("trees.txt")).toBeDefined();
      expect(chat.events("request.resolved").at(-1)?.data).toMatchObject({
        reason: expect.stringContaining("need it"),
      });
    });

    await test.step("answer a form", async () => {
      const questions = [
        { question: "Which soil?", options: ["Clay", "Loam"] },
        { question: "Which trees?", options: ["Fig", "Lime", "Sloe"], multiple: true },
        { question: "Whose garden?" },
      ];
      await chat.send(`call ask_user ${JSON.stringify({ questions })}`);
      const form = chat.request("Question");
      await form.getByRole("radio", { name: "Loam" }).check();
      for (const name of ["Fig", "Sloe"]) await form.getByRole("checkbox", { name }).check();
      await form.getByRole("textbox", { name: "Whose garden?" }).fill("Ada");
      if (audited) await chat.audit("form");
      await chat.button("Send answers").click();
      await expect(chat.rows("Assistant").last()).toHaveText(/The tool answered.*Loam.*Fig.*Sloe.*Ada/s);
      expect(chat.events("request.resolved").at(-1)?.data.answers).toEqual([["Loam"], ["Fig", "Sloe"], ["Ada"]]);
    });
  });

  test(`${harness.title}: two tabs race on one approval`, async ({ chat, context, tolerated }) => {
    tolerated.push(/status of 409 .*\/requests\//);
    await chat.begin({ harness: harness.name });
    const other = await chat.secondTab();
    await chat.send("run echo once >> count.txt\nthen say Settled.");

    // Neither answer leaves until both are given, so that neither tab can hear of the other's first.
    const both = Promise.withResolvers<void>();
    let given = 0;
    await context.route("**/requests/*", async (route) => {
      if (++given === 2) both.resolve();
      await both.promise;
      await route.continue();
    });
    await chat.button("Allow once").click();
    await other.button("Deny").click();
    for (const tab of [chat, other]) await tab.ended(1);

    const decisions = chat.events("request.resolved").map((event) => event.data.decision);
    expect(decisions).toHaveLength(1);
    const allowed = decisions[0] === "once";
    expect(chat.file("count.txt")).toBe(allowed ? "once\n" : undefined);
    await expect((allowed ? other : chat).feed).toContainText("Settled elsewhere first");
    for (const tab of [chat, other]) {
      await expect(tab.feed).toContainText(allowed ? "Allowed once" : "Denied");
      await expect(tab.request("Approval")).toBeHidden();
      await tab.matchesLog();
    }
  });
}

test("an accepted plan ends plan mode", async ({ chat }) => {
  await chat.begin({ harness: claude.name });
  await chat.pick("Mode", "Plan");
  await chat.send("propose ## Prune\n\n1. Sharpen the shears\n2. Cut");
  await expect(chat.request("Plan").getByRole("listitem")).toHaveText(["Sharpen the shears", "Cut"]);
  await chat.audit("plan");
  await chat.button("Accept plan").click();
  await expect(chat.feed).toContainText("Plan accepted");

  await expect(chat.button(/^Mode:/)).toContainText("Agent");
  expect(chat.events("run.started")[0]?.data.mode).toBe("plan");
});

test("a session begun in a terminal notifies, and is approved in the browser", async ({
  chat,
  server,
  context,
  page,
}) => {
  await context.grantPermissions(["notifications"]);
  await page.addInitScript(() => {
    window.Notification = class extends Notification {
      constructor(title: string, options?: NotificationOptions) {
        super(title, options);
        sessionStorage.notified = options?.body;
      }
    };
  });
  await chat.home();
  await expect(chat.composer).toBeVisible();
  const flags = ["--scripted", "--harness", codex.name, "--session", "from-terminal", "--on-request", "wait"];
  const terminal = server.spawn("run", ...flags, "write seen.txt from afar");
  const exit = once(terminal, "exit");

  const entry = chat.page.getByRole("link", { name: /from-terminal/ });
  await expect(entry).toHaveAccessibleName(/waiting/i);
  await expect.poll(() => page.evaluate(() => sessionStorage.notified)).toContain("from-terminal");
  await entry.click();
  await chat.button("Allow once").click();

  expect(await exit).toEqual([0, null]);
  expect(chat.file("seen.txt")).toBe("from afar\n");
  await chat.ended(1);
});
