// What a call takes and gives, worked out from the generated schema.
import type { components, paths } from "./schema.ts";

export type Schemas = components["schemas"];

/** An event of a session's log. A newer server may send types that are not in this union. */
export type SessionEvent = Schemas["Event"];
export type EventOf<T extends SessionEvent["type"]> = Extract<SessionEvent, { type: T }>;

export type Method = "get" | "post" | "put" | "patch" | "delete";

type Operation<M extends Method, P extends keyof paths> = NonNullable<paths[P][M]>;

/** The content of an operation's successful responses, by media type. */
type Success<O> = O extends { responses: infer R } ? R[keyof R & (200 | 201 | 202 | 204)] : never;
type Content<R, Media extends string> = R extends { content: Record<Media, infer C> } ? C : undefined;

/** The routes that take a method and answer with JSON, or with nothing. */
export type Route<M extends Method> = {
  [P in keyof paths]: [Operation<M, P>] extends [never]
    ? never
    : Success<Operation<M, P>> extends { content: { "application/json": unknown } } | { content?: never }
      ? P
      : never;
}[keyof paths];

export type Reply<M extends Method, P extends keyof paths> = Content<Success<Operation<M, P>>, "application/json">;

export type Body<M extends Method, P extends keyof paths> =
  Operation<M, P> extends { requestBody?: { content: { "application/json": infer B } } } ? B : never;

export type ListRoute = { [P in Route<"get">]: Reply<"get", P> extends { items: unknown[] } ? P : never }[Route<"get">];
export type Item<P extends ListRoute> = Reply<"get", P> extends { items: (infer I)[] } ? I : never;

/** The data of one message in a route's stream. */
export type Streamed<M extends Method, P extends keyof paths> = Content<Success<Operation<M, P>>, "text/event-stream">;
export type ProgressRoute = {
  [P in keyof paths]: [Streamed<"post", P>] extends [undefined] ? never : P;
}[keyof paths];

type Loose<T> = { [K in keyof T]: undefined extends T[K] ? T[K] | undefined : T[K] };

type PathOption<O> = O extends { parameters: { path: infer P } } ? { path: P } : { path?: never };
type QueryOption<O> = O extends { parameters: { query: infer Q } }
  ? { query: Loose<Q> }
  : O extends { parameters: { query?: infer Q } }
    ? { query?: Loose<Q> }
    : never;
type BodyOption<M extends Method, P extends keyof paths> =
  Operation<M, P> extends { requestBody: unknown } ? { body: Body<M, P> } : { body?: Body<M, P> };

type Options<M extends Method, P extends keyof paths> = PathOption<Operation<M, P>> &
  QueryOption<Operation<M, P>> &
  BodyOption<M, P> & {
    signal?: AbortSignal | undefined;
    /** Lets the request outlive its page. */
    keepalive?: boolean;
  };

/** A call's options, which may be left out if the route requires none. */
export type Args<M extends Method, P extends keyof paths> =
  Record<never, never> extends Options<M, P> ? [options?: Options<M, P>] : [options: Options<M, P>];
