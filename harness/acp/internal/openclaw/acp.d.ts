// The parts of ACP that the plugin uses, as Reins speaks it.

/** The parameters of each method that the plugin serves. */
export interface Params {
  initialize: unknown;
  "session/new": Opening;
  "session/resume": Opening;
  "session/load": { sessionId: string };
  "session/set_config_option": { configId: string; value: string };
  "session/prompt": { prompt: { text?: string; mimeType?: string; data?: string }[] };
  "session/cancel": unknown;
}

export interface Opening {
  cwd: string;
  _meta: { sessionId: string; instructions?: string };
}

export type Methods = { [Method in keyof Params]: (params: Params[Method]) => unknown };

/** A request, a notification, or a reply, which has no method. */
export interface Incoming<Method extends keyof Params = keyof Params> {
  id?: number | string;
  method?: Method;
  params: Params[Method];
  result?: unknown;
}

export interface Decision {
  outcome: { optionId?: string };
  _meta?: { reason?: string };
}

export type ChunkKind = "user_message_chunk" | "agent_message_chunk" | "agent_thought_chunk";

export interface Update {
  sessionUpdate: string;
  [field: string]: unknown;
}
