import { ReinsError, type SessionEvent } from "#client";
import { fold, foldOlder } from "./fold.ts";
import { emptyLog, type Log } from "./model.ts";

/** Where a session's events come from. */
export interface Source {
  /** Returns the last whole runs before a seq, or before the end if it is 0. */
  recap(before: number, signal: AbortSignal): Promise<SessionEvent[]>;
  /** Yields the events after a seq until it is aborted, over as many connections as that takes. */
  follow(after: number, signal: AbortSignal, connected: (is: boolean) => void): AsyncIterable<SessionEvent>;
}

export interface State {
  log: Log;
  status: "loading" | "live" | "reconnecting" | "deleted" | "failed";
  error?: string;
  /** Why the last older page did not load. */
  olderError?: string;
}

const retryDelay = 1000;

/** Keeps one session's log up to date for as long as it is connected, and publishes it at most once a frame. */
export class SessionStore {
  #state: State = { log: emptyLog, status: "loading" };
  #listeners = new Set<() => void>();
  #pending: SessionEvent[] = [];
  #connection?: AbortController;
  #recapped = false;
  #loadingOlder = false;
  #source: Source;

  constructor(source: Source) {
    this.#source = source;
  }

  state = () => this.#state;

  subscribe = (listener: () => void) => {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  };

  /** Loads the end of the log, unless it has before, and follows it from there. */
  connect = () => {
    this.disconnect();
    const connection = new AbortController();
    this.#connection = connection;
    this.#follow(connection.signal).catch((error: unknown) => {
      if (connection.signal.aborted) return;
      this.#flush();
      const gone = error instanceof ReinsError && error.status === 404;
      this.#publish({ status: gone ? "deleted" : "failed", error: messageOf(error) });
    });
  };

  disconnect = () => {
    this.#connection?.abort();
    this.#flush();
  };

  loadOlder = async () => {
    const [before, signal] = [this.#state.log.first, this.#connection?.signal];
    if (before <= 1 || this.#loadingOlder || !signal) return;
    this.#loadingOlder = true;
    const page = await this.#source.recap(before, signal).catch(messageOf);
    this.#loadingOlder = false;
    if (typeof page !== "string") this.#publish({ log: foldOlder(this.#state.log, page), olderError: undefined });
    else if (!signal.aborted) this.#publish({ olderError: page });
  };

  async #follow(signal: AbortSignal) {
    if (!this.#recapped) {
      const events = await this.#recap(signal);
      signal.throwIfAborted();
      this.#recapped = true;
      this.#publish({ log: fold(emptyLog, events), status: "live", error: undefined });
    }
    const connected = (is: boolean) => {
      const status = is ? "live" : "reconnecting";
      if (!signal.aborted && status !== this.#state.status) this.#publish({ status, error: undefined });
    };
    for await (const event of this.#source.follow(this.#state.log.last, signal, connected)) {
      if (signal.aborted) return;
      if (this.#pending.push(event) === 1) requestAnimationFrame(this.#flush);
    }
  }

  async #recap(signal: AbortSignal): Promise<SessionEvent[]> {
    for (;;) {
      try {
        return await this.#source.recap(0, signal);
      } catch (error) {
        if (signal.aborted || !isUnreachable(error)) throw error;
        this.#publish({ status: "reconnecting" });
        await pause(retryDelay, signal);
      }
    }
  }

  #flush = () => {
    if (this.#pending.length > 0) this.#publish({ log: fold(this.#state.log, this.#pending.splice(0)) });
  };

  #publish(change: Partial<State>) {
    this.#state = { ...this.#state, ...change };
    for (const listener of this.#listeners) listener();
  }
}

const isUnreachable = (error: unknown) => error instanceof ReinsError && error.code === "unreachable";

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** Resolves after a delay, or as soon as the signal aborts. */
function pause(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    signal.addEventListener("abort", end);
  });
}
