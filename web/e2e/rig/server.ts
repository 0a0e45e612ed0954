import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { finished } from "node:stream/promises";
import { Reins, type SessionEvent } from "#client";

/** Returns what web_test.go has prepared. Without it, real harnesses would run outside its isolation. */
export function given(name: string): string {
  const value = process.env[`REINS_TEST_${name}`];
  if (!value) throw new Error("These tests run through Go, which isolates them: go test ./web");
  return value;
}

/** A real `reins` server, with a home and a workspace of its own. */
export class Server {
  readonly #root = mkdtempSync(join(tmpdir(), "s"));
  readonly dir = join(this.#root, "orchard");
  readonly home = join(this.#root, "reins");
  readonly token = crypto.randomUUID();
  readonly #children = new Set<ChildProcess>();
  readonly #args: string[];
  #process: ChildProcess | undefined;
  url = "";
  /** The first line that the server printed. */
  greeting = "";
  stderr = "";

  constructor(...args: string[]) {
    this.#args = args;
    for (const folder of [this.dir, this.home]) mkdirSync(folder);
    execFileSync("git", ["init", "--quiet", "--template=", this.dir]);
  }

  get client(): Reins {
    return new Reins({ url: this.url, token: this.token });
  }

  installHarnesses(): void {
    symlinkSync(given("HARNESSES"), join(this.home, "harnesses"));
  }

  /** Adds the harness "load", a cheap fake. */
  addLoadagent(): void {
    const command = JSON.stringify([given("LOADAGENT")]);
    writeFileSync(join(this.home, "config.toml"), `[harness.load]\ndriver = "acp"\ncommand = ${command}\n`);
  }

  /** Adds the session "long", of 10,000 messages. */
  addLongSession(): void {
    copyFileSync(given("LONG_STORE"), join(this.home, "reins.db"));
  }

  write(name: string, content: string): string {
    const path = join(this.dir, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return path;
  }

  /** Starts a `reins` command with the same home. The only harnesses it finds are those installed there. */
  spawn(...args: string[]) {
    const folders = (process.env.PATH ?? "").split(delimiter);
    const PATH = folders.filter((folder) => !folder.includes("node_modules")).join(delimiter);
    const env = { ...process.env, PATH, HOME: this.#root, REINS_HOME: this.home, REINS_TOKEN: this.token };
    const child = spawn(given("BINARY"), args, { cwd: this.dir, env, stdio: ["ignore", "pipe", "pipe"] });
    child.stderr.setEncoding("utf8").on("data", (text) => {
      this.stderr += text;
    });
    this.#children.add(child.on("exit", () => this.#children.delete(child)));
    return child;
  }

  /** Starts the server, on the port that it had before if it had one. */
  async start(): Promise<void> {
    const child = this.spawn(...this.#args, "--listen", this.url ? new URL(this.url).host : "127.0.0.1:0");
    this.#process = child;
    for await (const line of createInterface(child.stdout)) {
      // serve prints JSON, and web a link.
      this.greeting = line;
      this.url = new URL(line.startsWith("{") ? JSON.parse(line).url : line).origin;
      return;
    }
    await finished(child.stderr);
    throw new Error(`reins ${this.#args.join(" ")} did not start:\n${this.stderr}`);
  }

  async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
    if (this.#process) await this.#end(this.#process, signal);
  }

  /** Returns a session's whole log, as the command line reads it. */
  log(session: string): SessionEvent[] {
    const env = { ...process.env, REINS_HOME: this.home };
    const lines = execFileSync(given("BINARY"), ["events", session], { env, encoding: "utf8", maxBuffer: 1 << 30 });
    return lines.split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));
  }

  async close(): Promise<void> {
    await Promise.all([...this.#children].map((child) => this.#end(child, "SIGTERM")));
    rmSync(this.#root, { recursive: true, maxRetries: 10 });
  }

  async #end(child: ChildProcess, signal: NodeJS.Signals): Promise<void> {
    if (!this.#children.has(child)) return;
    child.kill(signal);
    await once(child, "exit");
  }
}
