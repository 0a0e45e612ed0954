import { backOff } from "./backoff.ts";
import { isPassing, unreachable } from "./error.ts";
import type { Args, Body, Item, ListRoute, ProgressRoute, Reply, Route, SessionEvent, Streamed } from "./routes.ts";
import { follow, listen, type Source, type StreamOptions } from "./stream.ts";
import { type Call, Transport, type TransportOptions } from "./transport.ts";

export interface ReinsOptions extends TransportOptions {
  /** How long a stream may be silent before it is taken for dead. The default is 40 s, over two heartbeats. */
  silenceMs?: number | undefined;
}

/** With backoff, these outlast a restart of the server. */
const submitAttempts = 6;

const runs = "/v1/sessions/{id}/runs";

/** A client of `reins serve`. Calls name their route as the OpenAPI document does, and are typed by it. */
export class Reins {
  readonly #transport: Transport;
  readonly #silenceMs: number;

  constructor(options: ReinsOptions = {}) {
    this.#transport = new Transport(options);
    this.#silenceMs = options.silenceMs ?? 40_000;
  }

  get<P extends Route<"get">>(route: P, ...[call]: Args<"get", P>): Promise<Reply<"get", P>> {
    return this.#transport.json("get", route, call);
  }

  post<P extends Route<"post">>(route: P, ...[call]: Args<"post", P>): Promise<Reply<"post", P>> {
    return this.#transport.json("post", route, call);
  }

  put<P extends Route<"put">>(route: P, ...[call]: Args<"put", P>): Promise<Reply<"put", P>> {
    return this.#transport.json("put", route, call);
  }

  patch<P extends Route<"patch">>(route: P, ...[call]: Args<"patch", P>): Promise<Reply<"patch", P>> {
    return this.#transport.json("patch", route, call);
  }

  delete<P extends Route<"delete">>(route: P, ...[call]: Args<"delete", P>): Promise<Reply<"delete", P>> {
    return this.#transport.json("delete", route, call);
  }

  /** Yields every item of a list, and fetches each page when it is needed. */
  async *list<P extends ListRoute>(route: P, ...[options]: Args<"get", P>): AsyncGenerator<Item<P>, void> {
    const call: Call = { ...options };
    for (;;) {
      const page = await this.#transport.json<{ items: Item<P>[]; next?: string }>("get", route, call);
      yield* page.items;
      if (!page.next) return;
      call.query = { ...call.query, cursor: page.next };
    }
  }

  /**
   * Starts a run, or queues it. If no answer comes it tries again under the same idempotency key, so the prompt
   * runs once. Pass a key to keep that promise over your own retries.
   */
  async submit(
    session: string,
    body: Body<"post", typeof runs>,
    { key = randomKey(), signal }: { key?: string | undefined; signal?: AbortSignal | undefined } = {},
  ): Promise<Reply<"post", typeof runs>> {
    const call = { path: { id: session }, body, headers: { "Idempotency-Key": key }, signal };
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.#transport.json("post", runs, call);
      } catch (error) {
        if (attempt === submitAttempts || !isPassing(error) || !["unreachable", "stopping"].includes(error.code))
          throw error;
      }
      await backOff(attempt, signal);
    }
  }

  /** Yields each event of a session after a `seq`, once and in order, and waits for more. It resumes by itself. */
  async *events(
    session: string,
    { after = 0, ...options }: StreamOptions & { after?: number | undefined } = {},
  ): AsyncGenerator<SessionEvent, void> {
    const source = this.#source("get", "/v1/sessions/{id}/events", () => ({ path: { id: session }, query: { after } }));
    for await (const event of follow<SessionEvent>(source, options)) {
      after = event.seq;
      yield event;
    }
  }

  /** Yields changes to any session. Those made while it reconnects are missed, so list again after each "ready". */
  activity(options: StreamOptions = {}): AsyncGenerator<Streamed<"get", "/v1/activity">, void> {
    const source = this.#source("get", "/v1/activity", () => ({}));
    return follow(source, options);
  }

  /** Starts a job, such as a probe, and yields its progress up to "done". A cut ends the job, so it throws. */
  async *progress<P extends ProgressRoute>(
    route: P,
    ...[options]: Args<"post", P>
  ): AsyncGenerator<Streamed<"post", P>, void> {
    const call: Call = { ...options };
    const source = this.#source("post", route, () => call);
    for await (const step of listen<Streamed<"post", P> & { type: string }>(source, { signal: call.signal })) {
      yield step;
      if (step.type === "done") return;
    }
    throw unreachable("The stream ended before the job did.");
  }

  /** Fetches an attachment or an artifact. */
  async blob(session: string, blob: string, { signal }: { signal?: AbortSignal | undefined } = {}): Promise<Blob> {
    const call = { path: { id: session, blob }, signal };
    const response = await this.#transport.send("get", "/v1/sessions/{id}/blobs/{blob}", call);
    return this.#transport.settle(response.blob(), call);
  }

  #source(method: "get" | "post", route: string, call: () => Call): Source {
    return {
      connect: (signal) => this.#transport.send(method, route, { ...call(), signal }),
      silenceMs: this.#silenceMs,
    };
  }
}

// A page that is served without TLS has no crypto.randomUUID.
function randomKey(): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(4)), (n) => n.toString(16).padStart(8, "0")).join("");
}
