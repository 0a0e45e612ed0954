// The types of gate.js: what the driver sends it, and the parts of Pi's API that it uses.

/** What the driver wrote for this process. It mirrors setup in extension.go. */
export interface Setup {
  instructions: string;
  schema?: object;
  endpoint?: Endpoint;
  hub?: Hub;
  noUserServers: boolean;
  ownTools: string[];
  withhold: string[];
  lend: string[];
  hubSkillDirs: string[];
  root: string;
  /** The endpoint's selected model, which the extension keeps here for the next session. */
  served?: ModelTraits;
}

export interface Endpoint {
  url: string;
  key: string;
  options: Partial<ModelTraits> & { api?: string; compat?: object };
}

export interface Hub {
  name: string;
  url: string;
  token: string;
}

export interface Verdict {
  allow?: boolean;
  reason?: string;
}

/** How a session's tools differ from its usual ones. */
export interface Loadout {
  withheld: string[];
  lent: string[];
}

/** The input of each control operation. */
export interface Inputs {
  auth: null;
  serve: { id: string; reasons: boolean };
  served: null;
  inject: { role: "user" | "assistant"; text: string }[];
}

export type Operations = { [Op in keyof Inputs]: (input: Inputs[Op], pi: Pi, ctx: Context) => unknown };

export interface Control<Op extends keyof Inputs = keyof Inputs> {
  op: Op;
  input: Inputs[Op];
}

export interface Pi {
  on(event: "before_agent_start", handler: Handler<{ systemPromptOptions: SystemPrompt }, undefined>): void;
  on(event: "tool_call", handler: Handler<ToolCall, { block: boolean; reason: string }>): void;
  on(event: "tool_result", handler: Handler<ToolResult, { content: Block[]; structuredContent: unknown }>): void;
  registerCommand(
    name: string,
    command: { description: string; handler(text: string, ctx: Context): Promise<void> },
  ): void;
  registerTool(tool: Tool): void;
  registerMcpServer(
    name: string,
    server: { url: string; headers: Record<string, string>; exposure: "direct"; timeout: number },
  ): void;
  registerProvider(name: string, provider: Provider): void;
  getActiveTools(): string[];
  setActiveTools(names: string[]): void;
  appendEntry(customType: string, data: unknown): void;
  setModel(model: Model): Promise<boolean>;
}

type Handler<Event, Result> = (event: Event, ctx: Context) => Result | undefined | Promise<Result | undefined>;

export interface Context {
  cwd: string;
  signal?: AbortSignal;
  model?: Model;
  ui: {
    input(title: string, placeholder: string, options: { signal?: AbortSignal }): Promise<string | undefined>;
    notify(message: string, level: "info" | "warning" | "error"): void;
    setStatus(key: string, text: string): void;
  };
  modelRegistry: {
    getAll(): Model[];
    find(provider: string, id: string): Model | undefined;
    getProviderAuthStatus(provider: string): { configured: boolean; label?: string };
    isUsingOAuth(model: Model): boolean;
  };
  sessionManager: {
    getBranch(): { customType?: string; data?: unknown }[];
    /** Pi declares the manager read-only to extensions, but hands them the real one. */
    appendMessage(message: { role: string; content: Block[]; timestamp: number }): string;
  };
}

interface SystemPrompt {
  sections: Record<string, string>;
  skills: { filePath: string }[];
  contextFiles: { path: string }[];
}

interface ToolCall {
  toolCallId: string;
  toolName: string;
  input: Record<string, unknown>;
}

/** The optional fields are as an MCP tool fills them. */
interface ToolResult extends ToolCall {
  details?: { fullOutputPath?: string };
  structuredContent?: { content: Block[] };
}

interface Block {
  type: string;
  text?: string;
}

interface Tool {
  name: string;
  label: string;
  description: string;
  promptGuidelines: string[];
  parameters: object;
  execute(id: string, input: unknown): Promise<{ content: Block[]; details: unknown; terminate: boolean }>;
}

interface Provider {
  api: string;
  baseUrl: string;
  apiKey: string;
  models: (ModelTraits & { compat: object })[];
}

export interface ModelTraits {
  id: string;
  name?: string;
  reasoning?: boolean;
  thinkingLevelMap?: Record<string, string | null>;
  input?: ("text" | "image")[];
  cost?: Record<"input" | "output" | "cacheRead" | "cacheWrite", number>;
  contextWindow?: number;
  maxTokens?: number;
}

interface Model extends ModelTraits {
  api: string;
  provider: string;
}
