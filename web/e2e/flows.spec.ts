import type { Page } from "@playwright/test";
import { expect, test } from "./rig/test.ts";

const step = (page: Page, path: string) => page.locator(`[data-step="${path}"]`);

const ship = `description: Plan, build until the tests pass, and sign off
inputs:
  task: {type: string, description: What to build.}
  rounds: {type: integer, default: 3}
steps:
  plan: {expert: planner, prompt: "say The plan: \${{ inputs.task }}"}
  lint: {needs: [plan], command: [echo, "<b>clean</b>"]}
  work:
    needs: [plan]
    loop: {until: steps.test.ok, max: "\${{ inputs.rounds }}"}
    steps:
      build: {harness: codex, prompt: "say Built in round \${{ round }}."}
      test: {needs: [build], command: [test, "\${{ round }}", "=", "2"], allow_failure: true}
  signoff: {needs: [work, lint], approval: "Ship \${{ inputs.task }}?"}
output: "Shipped: \${{ steps.signoff.text }}"
`;

test("a flow is started, watched over a restart, and approved from the inbox", async ({
  chat,
  page,
  server,
  tolerated,
}) => {
  server.write(".reins/experts/planner.md", "---\ndescription: Plans the work\nharness: claude\n---\nPlan.\n");
  server.write(".reins/flows/ship.yaml", ship);
  server.write(".reins/flows/broken.yaml", "steps:\n  one:\n    prompt: hello\n    neds: [two]\n");
  await chat.home();
  await chat.pick("Harness", "Codex");
  await chat.pick("Expert or team", "planner");
  await expect(chat.button("Harness: Claude Code")).toBeVisible();
  await chat.audit("expert-picker");
  await chat.run("say Planned.");
  expect((await server.client.get("/v1/sessions/{id}", { path: { id: chat.id } })).settings.expert).toBe("planner");
  await chat.pick("Expert or team", "No expert");
  await expect(chat.button("Expert or team: No expert")).toBeVisible();

  await page.getByRole("link", { name: "Flows" }).click();
  await page.getByText("broken", { exact: true }).click();
  await expect(page.getByText(".reins/flows/broken.yaml:4")).toBeVisible();
  await page.getByText("ship", { exact: true }).click();
  await page.getByLabel("task").fill("pears");
  await chat.audit("flow-form");
  await chat.button("Run").click();
  await chat.button("Trust").click();

  await expect(step(page, "signoff")).toHaveAccessibleName(/Waiting for you/);
  const id = chat.id;
  await expect(step(page, "plan")).toHaveAccessibleName(/Completed.*\$.*Claude Code · planner/);
  await expect(step(page, "work#2/test")).toHaveAccessibleName(/Completed/);
  await expect(page.getByRole("group", { name: /^Approval:/ })).toContainText("Ship pears?");
  await chat.audit("flow-graph");
  await page.getByRole("radio", { name: /^Round 1/ }).check();
  await expect(step(page, "work#1/test")).toHaveAccessibleName(/Failed/);

  await step(page, "plan").focus();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await page.reload();
  await expect(page.getByRole("complementary", { name: "Step lint" }).locator("pre").last()).toHaveText("<b>clean</b>");
  await chat.audit("flow-command");
  await page.keyboard.press("Escape");
  await expect(step(page, "lint")).toBeFocused();

  await step(page, "plan").click();
  await expect(chat.rows("Assistant")).toContainText("The plan: pears");
  await chat.audit("flow-turn");
  await page.getByRole("link", { name: "Open the session" }).click();
  await page.getByRole("link", { name: "Flow", exact: true }).click();
  await expect(step(page, "signoff")).toBeVisible();

  tolerated.push(/net::ERR_/);
  await server.stop("SIGKILL");
  await server.start();
  await expect(step(page, "signoff")).toHaveAccessibleName(/Waiting for you/);
  await expect
    .poll(() => server.log(id).filter(({ type }) => type === "request.opened").length, { timeout: 60_000 })
    .toBe(2);
  await page.goto(`${server.url}/inbox`);
  await expect(page.getByRole("link", { name: "Inbox 1 waiting" })).toBeVisible();
  await page.getByLabel("Comment").fill("ripe");
  await chat.audit("inbox");
  await chat.button("Approve").click();
  await expect(page.getByText("Nothing waits for you")).toBeVisible();

  await page.goto(`${server.url}/sessions/${id}`);
  await expect(page.getByRole("group", { name: "Result" })).toContainText("Shipped: ripe");
  await expect(page).toHaveURL(`${server.url}/flows/${id}`);
  await chat.audit("flow-result");
});

test("a for-each of 200 stays small, and its flow is cancelled and resumed", async ({ chat, page, server }) => {
  server.write(
    ".reins/flows/wide.yaml",
    `steps:
  ready: {approval: "Begin?"}
  check:
    needs: [ready]
    for_each: "1..200"
    allow_failure: true
    command: [test, "\${{ item }}", "!=", "137"]
`,
  );
  await server.client.put("/v1/trust", { query: { dir: server.dir } });
  await server.client.post("/v1/flow-runs", { body: { flow: "wide" } });
  await chat.home();
  await page.getByRole("link", { name: "Flows" }).click();
  const run = page.getByRole("region", { name: "Recent runs" }).getByRole("link");
  await expect(run).toContainText("Waiting for you");
  await run.click();
  await chat.button("Cancel").click();
  await expect(chat.button("Approve")).toBeHidden();
  await chat.button("Resume").click();
  await chat.button("Approve").click();

  await expect(step(page, "check")).toContainText("199 of 200 done · 1 failed");
  await expect(page.getByRole("radio")).toHaveCount(200);
  await expect(page.getByRole("radio", { name: /^Item 137\b.*Failed/ })).toBeChecked();
  await expect(page.locator("[data-step]")).toHaveCount(3);
  await step(page, "check[136]").click();
  await expect(page.getByText("Exit code 1", { exact: true })).toBeVisible();
  await chat.audit("flow-items");
});
