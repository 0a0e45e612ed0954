// The types of gate.js: what the driver answers it, and the parts of OpenCode's plugin API that it uses.

export interface Gate {
  url: string;
  token: string;
}

/** The answer at each path of the gate. It mirrors gate.go. */
export interface Answers {
  "/hello": Greeting;
  "/brief": { instructions: string; hidden: string[] };
  "/check": unknown;
  "/hub": unknown;
}

export type Ask = <Path extends keyof Answers>(
  path: Path,
  body?: object,
  signal?: AbortSignal,
) => Promise<Answers[Path]>;

export interface Greeting {
  endpoint?: Endpoint;
  tools?: Record<string, HubTool>;
  env?: Record<string, string | null>;
}

export interface Endpoint {
  provider: string;
  url: string;
  key: string;
  models: string[];
}

export interface HubTool {
  description: string;
  schema: unknown;
}

/** OpenCode runs on Bun, whose fetch gives up on a silent server unless told not to. */
export interface BunRequest extends RequestInit {
  timeout: boolean;
}

export type Plugin = (instance: { directory: string }) => Promise<Hooks>;

/** A hook takes effect by changing its last argument. */
interface Hooks {
  tool: Record<string, Tool>;
  config(config: Config): Promise<void>;
  "tool.definition": Hook<{ toolID: string }, { jsonSchema?: unknown }>;
  "tool.execute.before": Hook<{ tool: string; sessionID: string; callID: string }, { args: unknown }>;
  "shell.env": Hook<unknown, { env: Record<string, string | undefined> }>;
  "chat.message": Hook<unknown, { message: Message; parts: Part[] }>;
  "experimental.chat.messages.transform": Hook<unknown, { messages: { info: Message }[] }>;
  "experimental.chat.system.transform": Hook<{ sessionID?: string }, { system: string[] }>;
}

type Hook<About, Subject> = (about: About, subject: Subject) => Promise<void>;

export interface Tool {
  description: string;
  args: object;
  execute(args: unknown, call: { sessionID: string; callID?: string; abort: AbortSignal }): Promise<unknown>;
}

export interface Config {
  enabled_providers?: string[];
  disabled_providers?: string[];
  provider?: Record<string, Provider>;
  mcp?: Record<string, unknown>;
}

interface Provider {
  npm?: string;
  env?: string[];
  options?: Record<string, unknown>;
  models?: Record<string, object>;
}

interface Message {
  role: "user" | "assistant";
  sessionID: string;
  time: { created: number };
  tools?: Record<string, boolean>;
}

interface Part {
  metadata?: { reins?: object };
}
