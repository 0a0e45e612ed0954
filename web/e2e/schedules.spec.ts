import { expect, test } from "./rig/test.ts";

test("a schedule is made, run, paused and removed", async ({ chat, page, tolerated }) => {
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const times = page.getByRole("status", { name: "Next times" });
  const row = page.getByRole("list", { name: "Schedules" }).getByRole("listitem");
  tolerated.push(/status of 400.*schedule-previews/);
  await chat.home();
  await page.getByRole("link", { name: "Schedules", exact: true }).click();
  await page.getByRole("combobox", { name: "Run", exact: true }).selectOption({ label: "Claude Code" });
  await page.getByRole("textbox", { name: "Prompt" }).fill("say <b>morning</b>");
  await page.getByLabel("Name", { exact: true }).fill("greet");
  await page.getByLabel("Time zone").fill("Asia/Tokyo");
  await page.getByLabel("Cron expression").fill("15 25 * * *");
  await expect(times).toContainText("above maximum");
  await page.getByLabel("Cron expression").fill("15 7 * * sun");
  await expect(times.getByRole("listitem")).toHaveText(Array(5).fill(/^Sun, .* 07:15$/));
  await button("Add the schedule").click();
  await expect(row).toContainText(/say <b>morning<\/b>Next: Sun, .* 07:15/);

  await button("Run greet now").click();
  await expect(row).toContainText("Completed");
  await chat.audit("schedules");
  await button("Pause greet").click();
  await expect(row).toContainText("Paused");

  await row.getByRole("link", { name: "greet" }).click();
  await expect(page.getByRole("region", { name: "History" })).toContainText("Run by hand");
  await chat.audit("schedule");
  await page.getByRole("link", { name: "Open the session" }).click();
  await expect(page.getByRole("main").getByText("<b>morning</b>", { exact: true })).toBeVisible();
  await page.goBack();

  tolerated.push(/status of 404.*schedules/);
  await button("Remove greet").click();
  await button("Remove").click();
  await expect(page.getByRole("form", { name: "New schedule" })).toBeVisible();
  await expect(row).toHaveCount(0);
});
