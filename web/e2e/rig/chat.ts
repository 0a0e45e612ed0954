import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, type Locator, type Page } from "@playwright/test";
import type { Body, EventOf, SessionEvent } from "#client";
import { audit } from "./audit.ts";
import type { Server } from "./server.ts";

/** One tab of the web chat, as a person finds their way in it. */
export class Chat {
  readonly page: Page;
  readonly server: Server;
  readonly feed: Locator;
  readonly composer: Locator;

  constructor(page: Page, server: Server) {
    this.page = page;
    this.server = server;
    this.feed = page.getByRole("feed", { name: "Conversation" });
    this.composer = page.getByLabel("Message", { exact: true });
  }

  /** The id of the session on the screen. */
  get id(): string {
    return /ses_\w+/.exec(this.page.url())?.[0] ?? "";
  }

  button(name: string | RegExp): Locator {
    return this.page.getByRole("button", { name, exact: true });
  }

  rows(name: string): Locator {
    return this.feed.getByRole("article", { name, exact: true });
  }

  request(kind: "Approval" | "Question" | "Plan"): Locator {
    return this.feed.getByRole("group", { name: new RegExp(`^${kind}:`) });
  }

  /** Follows the login link to the first screen. */
  async home(): Promise<void> {
    await this.page.goto(this.server.greeting);
  }

  /** Opens a new session, made through the API. */
  async begin(settings: Body<"post", "/v1/sessions">): Promise<void> {
    await this.open((await this.server.client.post("/v1/sessions", { body: settings })).id);
  }

  async open(id: string): Promise<void> {
    // The link is followed by hand, to save loading the first screen.
    const login = await this.page.request.get(this.server.greeting, { maxRedirects: 0 });
    const { hash } = new URL(login.headers().location ?? "", this.server.url);
    await this.page.goto(`${this.server.url}/sessions/${id}${hash}`);
    await expect(this.composer).toBeEditable();
  }

  /** Opens the same session in another tab. */
  async secondTab(): Promise<Chat> {
    const other = new Chat(await this.page.context().newPage(), this.server);
    await other.open(this.id);
    return other;
  }

  async pick(picker: string, option: string): Promise<void> {
    await this.button(new RegExp(`^${picker}:`)).click();
    await this.page.getByRole("menuitemradio", { name: new RegExp(`^${option}`) }).click();
  }

  /** Chooses from the menu of the session on the screen. */
  async act(action: string): Promise<void> {
    await this.button("Session actions").click();
    await this.page.getByRole("menuitem", { name: action }).click();
  }

  async send(prompt: string): Promise<void> {
    await this.composer.fill(prompt);
    await this.composer.press("Enter");
    await expect(this.composer).toHaveValue("");
  }

  /** Sends a prompt, and waits for its run to end. */
  async run(prompt: string): Promise<void> {
    const before = await this.rows("End of run").count();
    await this.send(prompt);
    await this.ended(before + 1);
  }

  /** Waits until that many runs have ended. */
  async ended(runs: number): Promise<void> {
    await expect(this.rows("End of run")).toHaveCount(runs);
  }

  /** Has the model count to `n`, and waits for it to stop halfway. It goes on when the result is called. */
  async countHalfway(n: number): Promise<() => void> {
    await this.send(`count ${n} 10 ${join(this.server.dir, "go-on")}`);
    await expect(this.rows("Assistant").last()).toHaveText(numbers(n / 2));
    return () => this.server.write("go-on", "");
  }

  events<T extends SessionEvent["type"]>(type: T): EventOf<T>[] {
    return this.server.log(this.id).filter((event): event is EventOf<T> => event.type === type);
  }

  /** Requires that the messages on the screen are those of the log, in order. Their text must have no markup. */
  async matchesLog(): Promise<void> {
    const logged = new Map<string, string>();
    for (const { type, data } of this.server.log(this.id)) {
      if (type === "message.user") logged.set(data.id, data.text);
      if (type === "message.delta") logged.set(data.id, (logged.get(data.id) ?? "") + data.text);
    }
    const shown = this.feed.getByRole("article", { name: /^(You|Assistant)$/ }).locator(".prompt-text, .markdown");
    await expect(shown).toHaveText([...logged.values()], { useInnerText: true });
  }

  /** Returns a file of the workspace, if it is there. */
  file(name: string): string | undefined {
    const path = join(this.server.dir, name);
    return existsSync(path) ? readFileSync(path, "utf8") : undefined;
  }

  audit(screen: string): Promise<void> {
    return audit(this.page, screen);
  }
}

/** What `count n` makes the model say. */
export function numbers(n: number): string {
  return Array.from({ length: n }, (_, i) => i + 1).join(" ");
}
