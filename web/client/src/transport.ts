import { ReinsError, refusal, stranger, unreachable } from "./error.ts";
import type { Method } from "./routes.ts";

export interface TransportOptions {
  /** The server's address. In a page it defaults to the page's own origin. */
  url?: string | undefined;
  /** The bearer token. */
  token?: string | undefined;
  /** More headers, asked for anew with each request. */
  headers?: (() => Record<string, string>) | undefined;
  fetch?: typeof fetch | undefined;
}

/** A call's options, without the types that its route gives them. */
export interface Call {
  path?: object | undefined;
  query?: object | undefined;
  body?: unknown;
  headers?: Record<string, string>;
  keepalive?: boolean;
  signal?: AbortSignal | undefined;
}

export class Transport {
  readonly #options: TransportOptions;
  readonly #base: string;

  constructor(options: TransportOptions) {
    const url = options.url ?? (globalThis as { location?: { origin: string } }).location?.origin ?? "";
    if (!/^https?:\/\//.test(url)) {
      throw new TypeError(`url is "${url}"; pass the one that "reins serve" printed, such as http://127.0.0.1:8080.`);
    }
    this.#options = options;
    this.#base = url.replace(/\/+$/, "");
  }

  /** Returns a successful response, and throws any other. */
  async send(method: Method, route: string, call: Call): Promise<Response> {
    const { token, headers: more, fetch = globalThis.fetch } = this.#options;
    const url = this.#base + fill(route, call.path) + search(call.query);
    const headers = new Headers({ ...more?.(), ...call.headers });
    const body = call.body === undefined ? null : JSON.stringify(call.body);
    if (token) headers.set("Authorization", `Bearer ${token}`);
    if (body !== null) headers.set("Content-Type", "application/json");

    const init = {
      method: method.toUpperCase(),
      headers,
      body,
      signal: call.signal ?? null,
      keepalive: !!call.keepalive,
    };
    const response = await this.settle(fetch(url, init), call);
    if (!response.ok) throw await refusal(response);
    return response;
  }

  async json<T>(method: Method, route: string, call: Call = {}): Promise<T> {
    const response = await this.send(method, route, call);
    const text = await this.settle(response.text(), call);
    try {
      return text === "" ? (undefined as T) : JSON.parse(text);
    } catch {
      throw stranger(response);
    }
  }

  /** Gives a failure of the network its code. An abort keeps its reason. */
  async settle<T>(waiting: Promise<T>, { signal }: Call): Promise<T> {
    try {
      return await waiting;
    } catch (cause) {
      signal?.throwIfAborted();
      throw unreachable(`No answer came from ${this.#base}.`, cause);
    }
  }
}

function fill(route: string, parameters: object = {}): string {
  const values = new Map(Object.entries(parameters));
  return route.replace(/\{(\w+)\}/g, (_, name: string) => {
    const value = String(values.get(name) ?? "");
    // No escaping keeps these from changing the route.
    if (["", ".", ".."].includes(value)) {
      throw new ReinsError(400, "invalid", `"${value}" cannot be the ${name} in ${route}.`);
    }
    return encodeURIComponent(value);
  });
}

function search(query: object = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  return given.length === 0 ? "" : `?${new URLSearchParams(given)}`;
}
