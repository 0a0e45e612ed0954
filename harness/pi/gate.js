// Reins loads this extension into Pi, and restores it if it is changed.
import { readFileSync } from "node:fs";
import { basename, sep } from "node:path";

// Pi loads extensions anew for each session. By then the file is gone.
const setup = (globalThis[Symbol.for("reins.setup")] ??= JSON.parse(readFileSync(process.env.REINS_PI_SETUP, "utf8")));
delete process.env.REINS_PI_SETUP;

const ENDPOINT = "reins";
const ANSWER_TOOL = "structured_output";
const LOADOUT_ENTRY = "reins.loadout";
const FREE = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

// In a key or a header, Pi would expand "$NAME" and run "!command".
const literal = (value) => value.replace(/[$!]/g, "$$$&");

export default async function (pi) {
  guard(pi);
  if (setup.endpoint) serve(pi, setup.served ?? { id: "unset" });
  if (setup.hub) await joinHub(pi);
  if (setup.schema) takeAnswers(pi);

  pi.on("before_agent_start", ({ systemPromptOptions: prompt }, ctx) => {
    if (setup.instructions) prompt.sections.instructions = setup.instructions;
    prompt.skills = prompt.skills.filter((skill) => !setup.hubSkillDirs.some((dir) => skill.filePath.includes(dir + sep)));
    prompt.contextFiles = prompt.contextFiles.filter(
      ({ path }) => !(path.startsWith(setup.root + sep) && basename(path).startsWith("CLAUDE.")),
    );
    fitTools(pi, ctx);
  });

  pi.registerCommand("reins-control", {
    description: "For the use of Reins",
    async handler(text, ctx) {
      const { op, input } = JSON.parse(text);
      const result = await operations[op](input, pi, ctx);
      ctx.ui.setStatus("reins.result", JSON.stringify(result ?? null));
    },
  });
}

// guard puts each call to Reins. Pi blocks a call whose handler throws.
function guard(pi) {
  const approved = new Map();
  pi.on("tool_call", async ({ toolCallId: id, toolName: name, input }, ctx) => {
    if (setup.ownTools.includes(name)) return;
    // Without the signal, an abort would wait for the answer.
    const answer = await ctx.ui.input("reins.gate", JSON.stringify({ id, name, arguments: input, cwd: ctx.cwd }), { signal: ctx.signal });
    const verdict = JSON.parse(answer ?? "{}");
    if (verdict.allow !== true) return { block: true, reason: verdict.reason || "This call was not allowed." };
    approved.set(id, JSON.stringify(input));
  });
  // Other extensions see a call after this one, and may rewrite it.
  pi.on("tool_result", ({ toolCallId: id, toolName: name, input }, ctx) => {
    const ran = JSON.stringify(input);
    if (approved.has(id) && approved.get(id) !== ran) {
      ctx.ui.notify(`An extension of Pi's changed a call of ${name} after it was allowed. It ran as ${ran}`, "warning");
    }
    approved.delete(id);
  });
}

async function joinHub(pi) {
  if (setup.noUserServers) {
    const { createMcpExtension } = await import("@earendil-works/pi-coding-agent");
    await createMcpExtension({ loadConfig: () => ({ servers: [], errors: [] }) })(pi);
  }
  const { name, url, token } = setup.hub;
  const headers = { Authorization: literal(`Bearer ${token}`) };
  pi.registerMcpServer(name, { url, headers, exposure: "direct", timeout: 24 * 60 * 60 });
  // Pi cuts the middle out of a result over 20 KB, as a skill may be.
  pi.on("tool_result", ({ toolName, details, structuredContent }) => {
    if (!setup.ownTools.includes(toolName) || !details?.fullOutputPath) return;
    const content = structuredContent.content.filter(({ type }) => type === "text" || type === "image");
    return { content, structuredContent };
  });
}

function takeAnswers(pi) {
  pi.registerTool({
    name: ANSWER_TOOL,
    label: "Answer",
    description: "Give the final answer. Call this once, alone, when the work is done.",
    promptGuidelines: [`End your work on every request by calling ${ANSWER_TOOL}. Do not give the final answer as text.`],
    parameters: setup.schema,
    execute: async (_id, answer) => ({ content: [{ type: "text", text: "Recorded." }], details: answer, terminate: true }),
  });
}

// fitTools suits the declared tools to the permission mode. A session remembers
// its tools, so the change is recorded there, to be undone under another mode.
function fitTools(pi, ctx) {
  const last = ctx.sessionManager.getBranch().findLast((entry) => entry.customType === LOADOUT_ENTRY);
  const before = last?.data ?? { withheld: [], lent: [] };
  const active = pi.getActiveTools();
  const usual = [...new Set([...active, ...before.withheld])].filter((name) => !before.lent.includes(name));
  const now = {
    withheld: usual.filter((name) => setup.withhold.includes(name)),
    lent: setup.lend.filter((name) => !usual.includes(name)),
  };
  const wanted = [...usual.filter((name) => !now.withheld.includes(name)), ...now.lent];
  if (String(wanted.toSorted()) !== String(active.toSorted())) pi.setActiveTools(wanted);
  if (JSON.stringify(now) !== JSON.stringify(before)) pi.appendEntry(LOADOUT_ENTRY, now);
}

// serve makes the endpoint a provider of that one model.
function serve(pi, model) {
  const { url, key, options } = setup.endpoint;
  const api = options.api ?? "openai-completions";
  setup.served = model;
  pi.registerProvider(ENDPOINT, {
    api,
    baseUrl: api === "anthropic-messages" ? url : `${url}/v1`,
    apiKey: literal(key),
    models: [{
      name: model.id, reasoning: false, input: ["text", "image"], cost: FREE, contextWindow: 128000, maxTokens: 16384,
      ...model,
      ...options,
      compat: { supportsDeveloperRole: false, supportsStore: false, ...options.compat },
    }],
  });
}

// lookUp returns what Pi's catalogue says of an id, by preference for its maker's own service.
function lookUp(ctx, id) {
  const namesakes = ctx.modelRegistry.getAll().filter((model) => model.id === id && model.provider !== ENDPOINT);
  const known = namesakes.find((model) => ["anthropic", "openai", "google"].includes(model.provider)) ?? namesakes[0];
  if (!known) return undefined;
  const { name, reasoning, thinkingLevelMap, input, cost, contextWindow, maxTokens } = known;
  return { id, name, reasoning, thinkingLevelMap, input, cost, contextWindow, maxTokens };
}

const operations = {
  // auth says what would pay for the selected model.
  auth(_input, _pi, { model, modelRegistry }) {
    if (!model) return {};
    const { configured, label } = modelRegistry.getProviderAuthStatus(model.provider);
    return { configured, label, provider: model.provider, subscription: modelRegistry.isUsingOAuth(model) };
  },

  // serve selects a model of the endpoint's. An unknown one is taken to reason only if asked to.
  async serve({ id, reasons }, pi, ctx) {
    serve(pi, lookUp(ctx, id) ?? { id, reasoning: reasons });
    if (!(await pi.setModel(ctx.modelRegistry.find(ENDPOINT, id)))) throw new Error(`cannot select ${id} on the endpoint`);
  },

  // served lists the endpoint's models.
  async served(_input, _pi, ctx) {
    const { url, key } = setup.endpoint;
    const response = await fetch(`${url}/v1/models`, { headers: { Authorization: `Bearer ${key}` }, signal: AbortSignal.timeout(20_000) });
    if (!response.ok) throw new Error(`${response.status}: ${url}/v1/models gave no list of models`);
    const { data } = await response.json();
    return data.map(({ id }) => ({ reasoning: true, ...lookUp(ctx, id), id }));
  },

  inject(history, _pi, { model: { api, provider, id }, sessionManager }) {
    for (const { role, text } of history) {
      const message = { role, content: [{ type: "text", text }], timestamp: Date.now() };
      if (role === "assistant") {
        Object.assign(message, { api, provider, model: id, stopReason: "stop", usage: { ...FREE, totalTokens: 0, cost: { ...FREE, total: 0 } } });
      }
      sessionManager.appendMessage(message);
    }
  },
};
