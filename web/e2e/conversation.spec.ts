import { numbers } from "./rig/chat.ts";
import { claude, codex, expect, harnesses, test } from "./rig/test.ts";

for (const harness of harnesses) {
  test.describe(harness.title, () => {
    test("chat, from the first screen", async ({ chat }) => {
      await chat.home();
      await chat.pick("Harness", harness.title);
      await chat.run("say Good morning.");
      await chat.run("count 40 5");

      await expect(chat.rows("Assistant")).toHaveText(["Good morning.", numbers(40)]);
      await chat.matchesLog();
      expect(chat.events("run.completed").map((event) => event.source.harness)).toEqual([harness.name, harness.name]);
    });

    test("queue, then steer", async ({ chat }) => {
      await chat.begin({ harness: harness.name });
      const goOn = await chat.countHalfway(20);
      const queue = chat.page.getByRole("list", { name: "Queued prompts" });
      await chat.composer.fill("say Queued.");
      await chat.button("Queue").click();
      await expect(queue).toContainText("say Queued.");
      await expect(chat.composer).toHaveValue("");
      await chat.composer.fill("say Steered.");
      if (harness === claude) await chat.audit("running");
      await chat.button("Steer").click();
      await expect(chat.composer).toHaveValue("");
      goOn();
      await chat.ended(2);

      // One harness finishes its count, and the other breaks it off.
      await expect(chat.rows("Assistant")).toContainText([numbers(10), "Steered.", "Queued."]);
      await expect(queue).toBeHidden();
      await chat.matchesLog();
      const [first, steering, queued] = chat.events("message.user").map((event) => event.run);
      expect(steering).toBe(first);
      expect(queued).not.toBe(first);
    });

    test("stop, and go on", async ({ chat }) => {
      await chat.begin({ harness: harness.name });
      await chat.countHalfway(20);
      await chat.button("Stop").click();
      await expect(chat.rows("End of run")).toContainText("Stopped");
      await chat.run("say Still here.");

      await expect(chat.rows("Assistant")).toHaveText([numbers(10), "Still here."]);
      await chat.matchesLog();
      expect(chat.events("run.cancelled")).toHaveLength(1);
    });
  });
}

test("switch there and back", async ({ chat }) => {
  await chat.begin({ harness: claude.name });
  await chat.run("say One.");
  await chat.pick("Harness", codex.title);
  await chat.run("say Two.");
  await chat.pick("Harness", claude.title);
  await chat.run("say Three.");

  await expect(chat.rows("Switch")).toHaveText([
    /Switched from Claude Code to Codex.*1 turn handed over/,
    /Switched from Codex to Claude Code.*Resumed.*1 new turn handed over/,
  ]);
  await chat.matchesLog();
  expect(chat.events("run.completed").map((event) => event.source.harness)).toEqual(["claude", "codex", "claude"]);
  await chat.audit("switch");
});

test("reasoning is folded, code is highlighted, and the plan is live", async ({ chat }) => {
  await chat.begin({ harness: claude.name, permission: "auto" });
  await chat.send(
    [
      "think Pears ripen late.",
      "then steps +Look | >Count | Report",
      "then run until test -e go-on; do sleep 0.05; done; echo 12 pears",
      "then say ## Harvest\n\n| Tree | Pears |\n|---|--:|\n| Old | **12** |\n\n```go\nfunc total() int { return 12 }\n```",
    ].join("\n"),
  );
  const plan = chat.page.getByRole("region", { name: "Live plan" });
  await expect(plan.getByRole("listitem")).toHaveText(["Look", "Count", "Report"]);
  await expect(plan).toContainText("1 of 3 done");
  chat.server.write("go-on", "");
  await chat.ended(1);

  const answer = chat.rows("Assistant").last();
  await expect(answer.getByRole("heading")).toHaveText("Harvest");
  await expect(answer.getByRole("cell")).toHaveText(["Old", "12"]);
  await expect(answer.locator("pre code").getByText("func", { exact: true })).toBeVisible();
  for (const row of ["Reasoning", "Tool call"]) await chat.rows(row).getByRole("button", { expanded: false }).click();
  await expect(chat.rows("Reasoning").getByRole("paragraph")).toHaveText("Pears ripen late.");
  await expect(chat.rows("Tool call").getByText("12 pears", { exact: true })).toBeVisible();
  await chat.audit("transcript");
});

test("subagents open as a tree, and ask at the top", async ({ chat }) => {
  await chat.begin({ harness: claude.name });
  await chat.send("delegate delegate write deep.txt roots");
  await expect(chat.request("Approval")).toContainText("Subagent");
  await chat.button("Allow once").click();
  await chat.ended(1);
  expect(chat.file("deep.txt")).toBe("roots\n");

  const branches = chat.rows("Subagent").getByRole("button", { name: /^Subagent/ });
  await branches.first().click();
  await branches.nth(1).click();
  await expect(branches).toHaveText([/Done/, /Done/]);
  await expect(chat.rows("Subagent").getByText("roots", { exact: true })).toBeVisible();
  await chat.audit("subagents");
});

test("a failure says why, and the session goes on", async ({ chat }) => {
  await chat.begin({ harness: codex.name });
  await chat.run("fail 400");
  await expect(chat.rows("End of run")).toContainText("scripted failure: 400 Bad Request");
  await chat.audit("failure");
  await chat.run("say Better.");
  await chat.matchesLog();
});
