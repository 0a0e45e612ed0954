// The OpenCode plugin of Reins, which writes this file and undoes any change to it.
// It decides nothing: it asks Reins, and whatever gets no answer does not happen.

/** @import { Answers, Ask, BunRequest, Config, Endpoint, Gate, Greeting, HubTool, Plugin, Tool } from "./types.d.ts" */

// Programs that OpenCode starts must not inherit the keys to the server or the gate.
const kept = /** @type {Record<symbol, Gate | undefined>} */ (globalThis);
const gateKey = Symbol.for("reins.gate");
kept[gateKey] ??= /** @type {Gate} */ (JSON.parse(process.env.OPENCODE_REINS_GATE ?? ""));
const gate = kept[gateKey];
delete process.env.OPENCODE_REINS_GATE;
delete process.env.OPENCODE_SERVER_PASSWORD;

/**
 * @template {keyof Answers} Path
 * @param {Path} path
 * @param {object} body
 * @param {AbortSignal} [signal]
 */
async function send(path, body, signal) {
  /** @type {BunRequest} */
  const request = {
    method: "POST",
    headers: { authorization: `Bearer ${gate.token}` },
    body: JSON.stringify(body),
    signal,
    timeout: false, // a person may take hours
  };
  const response = await fetch(gate.url + path, request);
  if (!response.ok) throw new Error((await response.text()).trim());
  return /** @type {Answers[Path]} */ (await response.json());
}

/**
 * @param {Config} config
 * @param {Endpoint} endpoint
 */
function applyEndpoint(config, { provider, url, key, models }) {
  const own = config.provider?.[provider] ?? {};
  const variants = Object.fromEntries(["low", "medium", "high"].map((effort) => [effort, { reasoningEffort: effort }]));
  const defaults = { modalities: { input: ["text", "image"], output: ["text"] }, variants };
  const ids = [...models, ...Object.keys(own.models ?? {})];
  config.enabled_providers = [provider];
  config.disabled_providers = [];
  config.provider = {
    [provider]: {
      npm: "@ai-sdk/openai-compatible",
      ...own,
      env: [],
      options: { ...own.options, baseURL: url, apiKey: key },
      models: Object.fromEntries(ids.map((id) => [id, { ...defaults, ...own.models?.[id] }])),
    },
  };
}

/**
 * An MCP server's tool would take the place of a tool of the hub's with the same name.
 * @param {Record<string, unknown>} servers
 * @param {string[]} hubNames
 */
function keepApart(servers, hubNames) {
  for (const name of Object.keys(servers)) {
    const prefix = `${name.replace(/[^a-zA-Z0-9_-]/g, "_")}_`;
    if (!hubNames.some((tool) => tool.startsWith(prefix))) continue;
    servers[`user_${name}`] = servers[name];
    delete servers[name];
  }
}

const skillIndex = /Skills provide specialized instructions.*?<\/available_skills>/s;

/** @type {Plugin} */
export const Reins = async ({ directory }) => {
  /** @type {Ask} */
  const ask = (path, body, signal) => send(path, { ...body, directory }, signal);
  // OpenCode goes on without a plugin that throws here, so this one must not.
  const { endpoint, tools = {}, env = {} } = await ask("/hello").catch(() => /** @type {Greeting} */ ({}));
  /** @type {(tool: string, about: HubTool) => Tool} */
  const hubTool = (tool, { description }) => ({
    description,
    args: {},
    execute: (args, { sessionID, callID, abort }) => ask("/hub", { tool, sessionID, callID, args }, abort),
  });

  return {
    tool: Object.fromEntries(Object.entries(tools).map(([name, about]) => [name, hubTool(name, about)])),

    async config(config) {
      if (endpoint) applyEndpoint(config, endpoint);
      keepApart(config.mcp ?? {}, Object.keys(tools));
    },

    async "tool.definition"({ toolID }, definition) {
      if (Object.hasOwn(tools, toolID)) definition.jsonSchema = tools[toolID].schema;
    },

    async "tool.execute.before"(call, { args }) {
      if (!Object.hasOwn(tools, call.tool)) await ask("/check", { ...call, args });
    },

    async "shell.env"(_, shell) {
      for (const [name, value] of Object.entries(env)) shell.env[name] ??= value ?? undefined;
    },

    // The API takes only user messages. One that is handed over says what it really is.
    async "chat.message"(_, { message, parts }) {
      const info = parts[0]?.metadata?.reins;
      if (!info) return;
      delete parts[0].metadata;
      Object.assign(message, info, { time: { ...message.time, completed: message.time.created } });
    },

    // Tools are hidden for one request, since a rule would stay with the session for good.
    async "experimental.chat.messages.transform"(_, { messages }) {
      if (messages.length === 0) return;
      const { hidden } = await ask("/brief", { sessionID: messages[0].info.sessionID });
      for (const { info } of messages) {
        if (info.role === "user")
          info.tools = { ...info.tools, ...Object.fromEntries(hidden.map((name) => [name, false])) };
      }
    },

    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      if (!sessionID) return;
      const { instructions, hidden } = await ask("/brief", { sessionID });
      if (hidden.includes("skill")) system[0] = system[0].replace(skillIndex, "");
      if (instructions) system[0] += `\n\n${instructions}`;
    },
  };
};
