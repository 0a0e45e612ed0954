import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { claude, expect, test } from "./rig/test.ts";

/** Text that would run a script, load from `trap`, or drive a terminal, were it taken for more than text. */
function hostile(trap: string): string {
  return [
    "<script>alert(1)</script>",
    `<img src="${trap}/img" onerror="alert(2)"> <svg onload="alert(3)"></svg> <iframe src="${trap}/frame"></iframe>`,
    `<style>@import "${trap}/style";</style> <meta http-equiv="refresh" content="0;url=${trap}/away">`,
    "[script](javascript:alert(4)) [entity](jav&#x61;script:alert(5)) [data](data:text/html,x) [logout](/v1/logout)",
    `![remote](${trap}/markdown) [outside](${trap}/link)`,
    "\u001b[31mred\u001b[0m \u001b]0;title\u0007 \u202eback",
    "```html\n<img src=x onerror=alert(6)>\n```",
  ].join("\n\n");
}

// Without the policy, which would hide a fault of the page's own.
test.use({ bypassCSP: true, viewport: { width: 1280, height: 4000 } });

test("hostile text stays inert wherever it is shown", async ({ chat, page }) => {
  const sprung: string[] = [];
  page.on("dialog", (dialog) => sprung.push(dialog.message()));
  await using trap = createServer((request, response) => response.end(`${sprung.push(request.url ?? "")}`));
  await once(trap.listen(0, "127.0.0.1"), "listening");
  const trapURL = `http://127.0.0.1:${(trap.address() as AddressInfo).port}`;
  const text = hostile(trapURL);

  async function isInert() {
    const active = "script, iframe, style, meta, object, embed, img:not([src='/favicon.svg']), [onerror], [onload]";
    await expect(page.locator("#root").locator(active)).toHaveCount(0);
    const links = await chat.feed.getByRole("link").evaluateAll((all) => all.map((a) => a.getAttribute("href")));
    expect(links.filter((href) => !href?.startsWith(trapURL))).toEqual([]);
    const shown = await page.locator("#root").innerText();
    expect(["\u001b", "\u0007", "\u202e"].filter((character) => shown.includes(character))).toEqual([]);
    expect(sprung).toEqual([]);
  }

  chat.server.write("page.html", text);
  await chat.begin({ harness: claude.name, name: "<img src=x onerror=alert(7)>", allow: ["shell:cat *"] });
  const orders = ["say", "think", "write copy.html", "ask", "propose"].map((verb) => `${verb} ${text}`);
  await chat.send(["run cat page.html", ...orders].join("\nthen "));
  for (const [kind, refusal] of [
    ["Approval", "Deny"],
    ["Question", "Skip"],
    ["Plan", "Reject"],
  ] as const) {
    await expect(chat.request(kind)).toContainText("<script>alert(1)</script>");
    await isInert();
    await chat.button(refusal).click();
  }
  await chat.ended(1);
  const folded = chat.feed.getByRole("button", { expanded: false });
  while ((await folded.count()) > 0) await folded.first().click();

  for (const row of ["You", "Assistant", "Reasoning", "Tool call"]) {
    await expect(chat.rows(row).first()).toContainText("<script>alert(1)</script>");
  }
  await expect(chat.feed.getByRole("link", { name: "outside" }).first()).toHaveAttribute("rel", /noopener noreferrer/);
  await isInert();
});
