// The parts of OpenClaw's plugin API and gateway protocol that the plugin uses.
// Declarations stay outside its folder, all of which is embedded.

export interface Api {
  /** The driver writes these. */
  pluginConfig: { provider?: string; record: string };
  config: { gateway: Address; models: { providers: Record<string, ProviderConfig> } };
  registerProvider(provider: Provider): void;
  runtime: { version: string; events: { onAgentEvent(listener: (event: AgentEvent) => void): void } };
  on<Name extends keyof Hooks>(name: Name, hook: Hooks[Name], options?: { priority: number; timeoutMs: number }): void;
}

export interface ProviderConfig {
  api: string;
  baseUrl: string;
  models: object[];
}

export interface Provider {
  id: string;
  label: string;
  auth: unknown[];
  resolveDynamicModel(wanted: { modelId: string }): Model & { api: string; baseUrl: string };
}

interface Hooks {
  gateway_start(): void;
  before_agent_run(
    event: unknown,
    run: Run,
  ): { outcome: "pass" } | { outcome: "block"; reason: string; message: string };
  before_tool_call(
    call: { toolCallId?: string; toolName: string; params: object },
    context: { abortSignal?: AbortSignal },
  ): Promise<{ block: true; blockReason: string } | { params: object }>;
  before_prompt_build(): { appendSystemContext?: string };
  llm_output(attempt: Attempt, run: Run): void;
}

export interface Run {
  runId?: string;
  modelProviderId?: string;
}

export interface Attempt {
  usage?: { input?: number; output?: number; cacheRead?: number; cacheWrite?: number; cost?: { total: number } };
  lastAssistant?: { stopReason: string; errorMessage?: string; usage?: { totalTokens: number } };
  contextTokenBudget?: number;
}

export type AgentEvent = { runId: string; sessionKey?: string } & (
  | { stream: "tool"; data: ToolEvent }
  | { stream: "assistant" | "thinking"; data: { itemId?: string; text?: string } }
  | { stream: "item"; data: { kind: string; phase: string; progressText: string } }
  | { stream: "compaction"; data: { phase: string; completed?: boolean } }
  | { stream: "run_status"; data: { phase: string; reason?: string; message?: string; delayMs?: number } }
);

export interface ToolEvent {
  phase: string;
  toolCallId: string;
  name: string;
  args?: unknown;
  partialResult?: ToolResult;
  result?: ToolResult;
  isError?: boolean;
}

export interface ToolResult {
  content?: Content;
  details?: { exitCode?: number; patch?: string };
}

export type Message =
  | { role: "user" | "assistant"; content: Content }
  | ({ role: "toolResult"; toolCallId: string; isError: boolean } & ToolResult);

export type Content = string | Block[];

export type Block =
  | { type: "text" | "thinking" | "image"; text?: string }
  | { type: "toolCall"; id: string; name: string; arguments: unknown; text?: undefined };

export interface Address {
  port: number;
  auth: { token: string };
}

export type Gateway = <Method extends keyof Replies>(method: Method, params: object) => Promise<Replies[Method]>;

export interface Replies {
  connect: unknown;
  "agent.wait": unknown;
  "chat.send": { status: string };
  "commands.list": { commands: { name: string; source: string; textAliases?: string[] }[] };
  "models.list": { models: Model[] };
  "sessions.abort": unknown;
  "sessions.describe": { session: Session };
  "sessions.get": { messages: Message[] };
  "sessions.patch": unknown;
}

export interface Model {
  provider: string;
  id: string;
  name: string;
}

export interface Session {
  modelProvider?: string;
  model?: string;
  thinkingDefault?: string;
  thinkingLevel?: string;
  thinkingLevels?: { id: string; label: string }[];
  agentRuntime?: { id: string };
}

/** A frame from the gateway's socket. */
export type Frame =
  | { type: "event"; event: string; payload: Payload }
  | { type: "res"; id: string; ok: true; payload: unknown }
  | { type: "res"; id: string; ok: false; error: Refusal };

export interface Refusal {
  message: string;
  retryable?: boolean;
  retryAfterMs?: number;
}

export type Listener = (event: string, payload: Payload) => void;

/** The payload of a "task" event has the first field, and that of a "chat" event the others. */
export interface Payload {
  task?: { id: string; runtime: string; status: string; deliveryStatus?: string };
  runId?: string;
  state?: string;
  message?: Message;
  stopReason?: string;
  errorMessage?: string;
  errorKind?: string;
  errorDetail?: { failoverReason?: string };
}
