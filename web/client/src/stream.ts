import { createParser, type EventSourceMessage } from "eventsource-parser";
import { backOff } from "./backoff.ts";
import { asError, isPassing, type ReinsError, stranger, unreachable } from "./error.ts";

export type ConnectionState = "connecting" | "open" | "reconnecting";

export interface StreamOptions {
  /** Ends the iteration, without an error. */
  signal?: AbortSignal | undefined;
  /** Hears of each opening, and of each failure that will be retried. */
  onState?: ((state: ConnectionState, error?: ReinsError) => void) | undefined;
}

/** One way to a stream of server-sent events. */
export interface Source {
  connect(signal: AbortSignal): Promise<Response>;
  silenceMs: number;
}

/** Yields the data of one connection, until the server ends it. */
export async function* listen<T>(
  { connect, silenceMs }: Source,
  { signal, onState }: StreamOptions,
): AsyncGenerator<T, void> {
  const hangUp = new AbortController();
  const either = signal ? AbortSignal.any([signal, hangUp.signal]) : hangUp.signal;

  // Only time spent waiting for the server counts, so a slow reader is not taken for a dead line.
  async function hear<T>(waiting: Promise<T>): Promise<T> {
    const timer = setTimeout(() => hangUp.abort(unreachable(`Nothing came for ${silenceMs / 1000} s.`)), silenceMs);
    return waiting.finally(() => clearTimeout(timer));
  }
  function cut(cause: unknown): never {
    throw either.aborted ? either.reason : unreachable("The connection was cut.", cause);
  }

  try {
    const response = await hear(connect(either));
    if (!response.body || !response.headers.get("Content-Type")?.startsWith("text/event-stream")) {
      throw stranger(response);
    }
    onState?.("open");
    const arrived: EventSourceMessage[] = [];
    const parser = createParser({ onEvent: (message) => arrived.push(message) });
    const decoder = new TextDecoder();
    const reader = response.body.getReader();
    for (;;) {
      const { done, value } = await hear(reader.read()).catch(cut);
      if (done) return;
      parser.feed(decoder.decode(value, { stream: true }));
      for (const { event, data } of arrived.splice(0)) {
        signal?.throwIfAborted();
        if (event === "problem") throw asError(JSON.parse(data));
        if (event === undefined) yield JSON.parse(data);
      }
    }
  } finally {
    hangUp.abort();
  }
}

/** A connection that delivers something, or lasts this long, shows that the server is well again. */
const steadyMs = 1000;

/** Yields the data of one connection after another, until aborted or refused for good. */
export async function* follow<T>(source: Source, options: StreamOptions): AsyncGenerator<T, void> {
  const { signal, onState } = options;
  onState?.("connecting");
  for (let failures = 0; !signal?.aborted; ) {
    let openedAt = Number.POSITIVE_INFINITY;
    const opened = () => {
      openedAt = Date.now();
      onState?.("open");
    };
    try {
      for await (const data of listen<T>(source, { signal, onState: opened })) {
        failures = 0;
        yield data;
      }
      throw unreachable("The server closed the stream.");
    } catch (error) {
      if (signal?.aborted) return;
      if (!isPassing(error)) throw error;
      onState?.("reconnecting", error);
    }
    failures = Date.now() - openedAt >= steadyMs ? 1 : failures + 1;
    await backOff(failures, signal);
  }
}
