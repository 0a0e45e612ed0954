import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import type { Server } from "./rig/server.ts";
import { expect, test } from "./rig/test.ts";

const hour = 3_600_000;

/** Writes 40 earlier days into the ledger, on a harness with a subscription and one that tells no cost. */
function addHistory(server: Server) {
  const db = new DatabaseSync(join(server.home, "reins.db"), { timeout: 30_000 });
  const micros = (hours: number) => 1000 * (Date.now() + hours * hour);
  const spend = db.prepare("INSERT INTO spending VALUES (?, ?, 'ses_gone', ?, ?, ?, 9000, ?, 1000, NULL, ?, ?)");
  for (let day = 1; day <= 40; day++) {
    const noon = new Date();
    noon.setDate(noon.getDate() - day);
    const began = 1000 * noon.setHours(12);
    spend.run(`a${day}`, began, "work", "<b>large</b>", 10_000 * (day % 7), 500, 1.5, 1);
    if (day % 2) spend.run(`b${day}`, began, "home", "small", 5000 * (day % 5), null, null, 0);
  }
  const tell = db.prepare("INSERT INTO quotas (harness, name, used, resets, told) VALUES ('work', ?, ?, ?, ?)");
  tell.run("5-hour", 1, micros(-1), micros(-3));
  tell.run("weekly", 0.82, micros(50.5), micros(-3));
  db.close();
}

test("the usage page adds up runs by day, and shows what is left of quotas", async ({ chat, page, server }) => {
  const choose = (name: string) => page.getByRole("radio", { name, exact: true }).check();
  const row = (name: string | RegExp) => page.getByRole("row").filter({ has: page.getByRole("rowheader", { name }) });
  const link = page.getByRole("link", { name: "Usage", exact: true });
  await chat.begin({ harness: "claude" });
  await link.click();
  await expect(page.getByRole("heading", { name: "No usage in the last 30 days" })).toBeVisible();
  await chat.audit("usage-empty");

  await page.goBack();
  await chat.run("say hello");
  const session = page.url();
  addHistory(server);
  await link.click();
  await expect(row(/^claude/i).getByRole("cell")).toHaveText([/^\$0\.00\d\d$/, "100", "40", "0", "20", "1"]);
  await expect(row("work").getByRole("cell").first()).toHaveText("$43.50*");
  await expect(row("home").getByRole("cell").first()).toHaveAccessibleName("unknown");
  const overview = page.getByRole("region", { name: "Overview" });
  await expect(overview).toContainText("≥ $43.50*");
  await expect(overview).toContainText("No cost was reported for 15 of 45 turns.");
  const quotas = page.getByRole("region", { name: "Quota" });
  await expect(quotas.getByRole("listitem")).toHaveText([/Has reset/, /18% left.*Resets in 2d 2h · As of 3h/]);
  await expect(quotas.getByRole("progressbar")).toHaveCount(1);
  await chat.audit("usage");

  await choose("7 days");
  await expect(overview).toContainText("for 3 of 10 turns");
  await choose("Cost");
  const chart = page.getByRole("slider", { name: "Cost by day" });
  await chart.press("ArrowLeft");
  await expect(chart).toHaveAttribute("aria-valuetext", /: work \$1\.50, home unknown$/);
  await expect(page.getByRole("list", { name: "Legend" })).toContainText("work $1.50*");

  await choose("Day");
  await expect(page.getByRole("rowheader")).toHaveCount(7 + 1);
  await choose("Model");
  await expect(row("<b>large</b>")).toBeVisible();
  await choose("Session");
  await expect(row("Deleted session")).toBeVisible();
  await row("Total").scrollIntoViewIfNeeded();
  await chat.audit("usage-sessions");
  await row("say hello").getByRole("link").click();
  await expect(page).toHaveURL(session);
});
