import { claude, codex, expect, test } from "./rig/test.ts";

test("files are picked, pasted and dropped", async ({ chat, page }) => {
  await chat.begin({ harness: claude.name });
  const picture = await page.screenshot({ clip: { x: 0, y: 0, width: 240, height: 120 } });
  const choosing = page.waitForEvent("filechooser");
  await chat.button("Attach files").click();
  await (await choosing).setFiles({ name: "view.png", mimeType: "image/png", buffer: picture });
  await chat.composer.evaluate((box) => {
    const holding = (name: string) => {
      const data = new DataTransfer();
      data.items.add(new File([`This was ${name}.`], `${name}.txt`, { type: "text/plain" }));
      return data;
    };
    box.dispatchEvent(new ClipboardEvent("paste", { bubbles: true, clipboardData: holding("pasted") }));
    box.dispatchEvent(new DragEvent("drop", { bubbles: true, dataTransfer: holding("dropped") }));
  });
  const attached = page.getByRole("list", { name: "Attachments" }).getByRole("listitem");
  await expect(attached).toHaveText([/view.png/, /pasted.txt/, /dropped.txt/]);
  await chat.audit("attachments");
  await chat.run("say Received.");

  await expect(attached).toHaveCount(0);
  await expect(chat.rows("You").getByRole("img", { name: "view.png" })).toHaveJSProperty("naturalWidth", 240);
  const stored = [];
  for (const { blob } of chat.events("message.user")[0]?.data.attachments ?? []) {
    stored.push(Buffer.from(await (await chat.server.client.blob(chat.id, blob)).arrayBuffer()));
  }
  expect(stored).toEqual([picture, Buffer.from("This was pasted."), Buffer.from("This was dropped.")]);
});

test("@ finds a file, and / runs our commands and the harness's", async ({ chat, page }) => {
  chat.server.write("notes/grafting.md", "In March.");
  await chat.begin({ harness: claude.name });

  await chat.composer.pressSequentially("say See @graf");
  await expect(page.getByRole("listbox", { name: "Files" }).getByRole("option")).toHaveText([/grafting.md/]);
  await page.getByRole("option").click();
  await expect(chat.composer).toHaveValue("say See @notes/grafting.md ");

  await chat.composer.fill("/");
  const commands = page.getByRole("listbox", { name: "Commands" });
  await expect(commands.getByRole("option", { name: /^\/context/ })).toBeAttached();
  await chat.audit("commands");
  await chat.send("/permission readonly");
  await expect(chat.button(/^Permission:/)).toContainText(/read/i);
  await chat.run("/context");
  await expect(chat.rows("Assistant")).toContainText(/tokens/i);
  expect(chat.events("run.started").map((event) => event.data.permission)).toEqual(["readonly"]);
});

test("a draft survives a refusal and a reload", async ({ chat, page, tolerated }) => {
  tolerated.push(/status of 400 .*\/runs/);
  await chat.begin({ harness: codex.name });
  const json = { status: 400, title: "Bad Request", code: "invalid", detail: "Not this time." };
  await page.route("**/runs", (route) => route.fulfill({ status: 400, json }), { times: 1 });
  await chat.composer.fill("say Kept.");
  await chat.button("Send").click();
  await expect(page.getByRole("alert")).toContainText(json.detail);
  await page.reload();

  await expect(chat.composer).toHaveValue("say Kept.");
  await chat.button("Send").click();
  await expect(chat.rows("Assistant")).toHaveText("Kept.");
});
