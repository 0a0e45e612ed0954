export { Reins, type ReinsOptions } from "./client.ts";
export { type ErrorCode, ReinsError } from "./error.ts";
export type { Body, EventOf, Reply, Schemas, SessionEvent } from "./routes.ts";
export type { ConnectionState, StreamOptions } from "./stream.ts";
