import { ReinsError } from "#client";
import { currentNode, hasCode, reins } from "../app/api.ts";
import type { Message } from "../composer/target.ts";
import { isBlank, knownSession, noteSession, type SessionInfo, type Settings } from "./queries.ts";

/**
 * The session of a new chat, made early so that its harness is warm by the first prompt. If no prompt comes it is
 * deleted. Its steps are done one at a time, in order.
 */
export class Spare {
  #session?: SessionInfo;
  #place = "";
  /** Whether a prompt may have reached it. */
  #used = false;
  #steps: Promise<unknown> = Promise.resolve();

  /** Returns the session's id. */
  warm(dir: string, settings: Settings): Promise<string> {
    return this.#step(async () => {
      const { id } = await this.#prepare(dir, settings);
      await reins.post("/v1/sessions/{id}/warm", { path: { id } });
      return id;
    });
  }

  send(dir: string, settings: Settings, { key, ...body }: Message, worktree = false): Promise<string> {
    return this.#step(async () => {
      const { id } = await this.#prepare(dir, settings, worktree);
      const usedBefore = this.#used;
      this.#used = true;
      try {
        await reins.submit(id, body, { key });
      } catch (error) {
        if (error instanceof ReinsError && error.code !== "unreachable") this.#used = usedBefore;
        throw error;
      }
      return id;
    });
  }

  /** It acts at once, as the page may be closing, and again after any step that is under way. */
  discard() {
    this.#delete();
    void this.#step(async () => this.#delete());
  }

  #delete() {
    const session = this.#session;
    this.#session = undefined;
    if (!session || this.#used || !isBlank(knownSession(session.id) ?? session)) return;
    // One that is left behind is blank, and so not listed.
    reins.delete("/v1/sessions/{id}", { path: { id: session.id }, keepalive: true }).catch(() => {});
  }

  async #prepare(dir: string, settings: Settings, worktree = false): Promise<SessionInfo> {
    const node = currentNode();
    const place = JSON.stringify([node, dir, settings.harness, settings.expert, settings.team, worktree]);
    if (place !== this.#place) this.#delete();
    this.#session &&= await reins
      .patch("/v1/sessions/{id}", { path: { id: this.#session.id }, body: settings })
      .catch((error) => (hasCode(error, "not_found") ? undefined : Promise.reject(error)));
    if (!this.#session) {
      this.#session = await reins.post("/v1/sessions", {
        body: { dir, node, ...settings, ...(worktree && { worktree }) },
      });
      [this.#place, this.#used] = [place, false];
    }
    noteSession(this.#session);
    return this.#session;
  }

  #step<T>(step: () => Promise<T>): Promise<T> {
    const done = this.#steps.then(step);
    this.#steps = done.catch(() => {});
    return done;
  }
}
