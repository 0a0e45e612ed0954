import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { given, type Server } from "./rig/server.ts";
import { codex, expect, test } from "./rig/test.ts";

/** Writes a session as Claude Code does, in the home that a scripted server gives it. */
function transcript(server: Server) {
  const project = server.dir.replace(/[^a-zA-Z0-9]/g, "-");
  const file = join(server.home, "scripted/.claude/projects", project, `${crypto.randomUUID()}.jsonl`);
  mkdirSync(dirname(file), { recursive: true });
  let parentUuid: string | null = null;
  function row(type: string, content: unknown) {
    const uuid = crypto.randomUUID();
    const message = { id: uuid, role: type, content };
    const line = { type, uuid, parentUuid, cwd: server.dir, timestamp: new Date().toISOString(), message };
    appendFileSync(file, `${JSON.stringify(line)}\n`);
    parentUuid = uuid;
  }
  return {
    turn(prompt: string, answer: string) {
      const id = crypto.randomUUID();
      row("user", prompt);
      row("assistant", [{ type: "tool_use", id, name: "Bash", input: { command: "go test ./..." } }]);
      row("user", [{ type: "tool_result", tool_use_id: id, content: "ok" }]);
      row("assistant", [{ type: "text", text: answer }]);
    },
    damage: () => appendFileSync(file, '{"type":"us\n'),
  };
}

test("a native session is listed, imported, carried on and updated", async ({ chat, page, server }) => {
  const visit = () => page.goto(`${server.url}/import`);
  await chat.home();
  await visit();
  await expect(page.getByRole("heading", { name: "No harness has a conversation here" })).toBeVisible();
  await chat.audit("import-empty");

  transcript(server).turn("Explain <b>every</b> flag of the build, and say which of them nobody uses", "None.");
  const native = transcript(server);
  native.turn("Fix the parser", "It is mended.");
  await chat.button("Look again").click();
  await expect(page.getByRole("heading", { name: /^Explain <b>every/ })).toBeVisible();
  await chat.button("Import Fix the parser").click();
  await expect(page.getByText("It is mended.")).toBeVisible();
  await expect(page.getByText("go test ./...")).toBeVisible();
  await chat.matchesLog();
  await chat.audit("imported");

  await chat.pick("Harness", codex.title);
  await chat.send("say Carried on.");
  await expect(page.getByText("Carried on.", { exact: true })).toBeVisible();
  await expect.poll(() => chat.events("run.completed").length).toBe(2);

  native.turn("Now the lexer", "That too.");
  native.damage();
  await visit();
  await chat.button("Update Fix the parser").click();
  await expect(page.getByText(/^Skipped 1/)).toBeVisible();
  await chat.audit("import");
  await page.getByRole("link", { name: "Open Fix the parser" }).click();
  await expect(page.getByText("That too.")).toBeVisible();
  await chat.matchesLog();
});

test("an export is imported into the folder that is chosen", async ({ chat, page, server, tolerated }) => {
  transcript(server).turn("Fix the parser", "It is mended.");
  const { session } = await server.client.post("/v1/imports", { body: {} });
  const env = { ...process.env, REINS_HOME: server.home };
  const buffer = execFileSync(given("BINARY"), ["sessions", "export", session.id, "--format", "json"], { env });
  const other = dirname(server.write("copy/README", ""));

  await chat.home();
  await page.goto(`${server.url}/import`);
  await chat.button("Workspace: orchard").click();
  await page.getByRole("menuitem", { name: "Browse folders" }).click();
  await page.getByRole("combobox", { name: "Folder" }).fill(`${other}/`);
  await expect(page.getByText("There are no folders in this one.")).toBeVisible();
  await chat.button("Use this folder").click();
  await expect(chat.button("Workspace: copy")).toBeVisible();

  async function choose(buffer: Buffer) {
    const chooser = page.waitForEvent("filechooser");
    await chat.button("Choose an export").click();
    await (await chooser).setFiles({ name: "fix.json", mimeType: "application/json", buffer });
  }
  tolerated.push(/status of 4\d\d/);
  await choose(buffer.subarray(0, 200));
  await expect(page.getByRole("alert")).toContainText("cut short");
  await choose(buffer);
  await expect(page.getByText("It is mended.")).toBeVisible();
  expect((await server.client.get("/v1/sessions/{id}", { path: { id: chat.id } })).dir).toBe(other);
});
