// Reins loads this extension into Pi, and restores it if it is changed.
import { readFileSync } from "node:fs";
import { basename, sep } from "node:path";

/** @import { Context, Control, Endpoint, Hub, Inputs, Loadout } from "./types.d.ts" */
/** @import { ModelTraits, Operations, Pi, Setup, Verdict } from "./types.d.ts" */

// Pi loads extensions anew for each session. By then the file is gone.
const kept = /** @type {Record<symbol, Setup | undefined>} */ (globalThis);
const SETUP = Symbol.for("reins.setup");
kept[SETUP] ??= /** @type {Setup} */ (JSON.parse(readFileSync(process.env.REINS_PI_SETUP ?? "", "utf8")));
const setup = kept[SETUP];
delete process.env.REINS_PI_SETUP;

const ENDPOINT = "reins";
const ANSWER_TOOL = "structured_output";
const LOADOUT_ENTRY = "reins.loadout";
const FREE = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

/**
 * In a key or a header, Pi would expand "$NAME" and run "!command".
 * @param {string} value
 */
const literal = (value) => value.replace(/[$!]/g, "$$$&");

/** @param {Pi} pi */
export default async function (pi) {
  guard(pi);
  if (setup.endpoint) serve(pi, setup.served ?? { id: "unset" });
  if (setup.hub) await joinHub(pi, setup.hub);
  if (setup.schema) takeAnswers(pi, setup.schema);

  pi.on("before_agent_start", ({ systemPromptOptions: prompt }, ctx) => {
    if (setup.instructions) prompt.sections.instructions = setup.instructions;
    prompt.skills = prompt.skills.filter(
      (skill) => !setup.hubSkillDirs.some((dir) => skill.filePath.includes(dir + sep)),
    );
    prompt.contextFiles = prompt.contextFiles.filter(
      ({ path }) => !(path.startsWith(setup.root + sep) && basename(path).startsWith("CLAUDE.")),
    );
    fitTools(pi, ctx);
  });

  pi.registerCommand("reins-control", {
    description: "For the use of Reins",
    async handler(text, ctx) {
      const result = await operate(/** @type {Control} */ (JSON.parse(text)), pi, ctx);
      ctx.ui.setStatus("reins.result", JSON.stringify(result ?? null));
    },
  });
}

/**
 * guard puts each call to Reins. Pi blocks a call whose handler throws.
 * @param {Pi} pi
 */
function guard(pi) {
  /** @type {Map<string, string>} */
  const approved = new Map();
  pi.on("tool_call", async ({ toolCallId: id, toolName: name, input }, ctx) => {
    if (setup.ownTools.includes(name)) return;
    // Without the signal, an abort would wait for the answer.
    const answer = await ctx.ui.input("reins.gate", JSON.stringify({ id, name, arguments: input, cwd: ctx.cwd }), {
      signal: ctx.signal,
    });
    const verdict = /** @type {Verdict} */ (JSON.parse(answer ?? "{}"));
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

/**
 * @param {Pi} pi
 * @param {Hub} hub
 */
async function joinHub(pi, { name, url, token }) {
  if (setup.noUserServers) {
    const { createMcpExtension } = await import("@earendil-works/pi-coding-agent");
    await createMcpExtension({ loadConfig: () => ({ servers: [], errors: [] }) })(pi);
  }
  const headers = { Authorization: literal(`Bearer ${token}`) };
  pi.registerMcpServer(name, { url, headers, exposure: "direct", timeout: 24 * 60 * 60 });
  // Pi cuts the middle out of a result over 20 KB, as a skill may be.
  pi.on("tool_result", ({ toolName, details, structuredContent }) => {
    if (!setup.ownTools.includes(toolName) || !details?.fullOutputPath || !structuredContent) return;
    const content = structuredContent.content.filter(({ type }) => type === "text" || type === "image");
    return { content, structuredContent };
  });
}

/**
 * @param {Pi} pi
 * @param {object} schema
 */
function takeAnswers(pi, schema) {
  pi.registerTool({
    name: ANSWER_TOOL,
    label: "Answer",
    description: "Give the final answer. Call this once, alone, when the work is done.",
    promptGuidelines: [
      `End your work on every request by calling ${ANSWER_TOOL}. Do not give the final answer as text.`,
    ],
    parameters: schema,
    execute: async (_id, answer) => ({
      content: [{ type: "text", text: "Recorded." }],
      details: answer,
      terminate: true,
    }),
  });
}

/**
 * fitTools suits the declared tools to the permission mode. A session remembers
 * its tools, so the change is recorded there, to be undone under another mode.
 * @param {Pi} pi
 * @param {Context} ctx
 */
function fitTools(pi, ctx) {
  const last = ctx.sessionManager.getBranch().findLast((entry) => entry.customType === LOADOUT_ENTRY);
  const before = /** @type {Loadout | undefined} */ (last?.data) ?? { withheld: [], lent: [] };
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

/**
 * serve makes the endpoint a provider of that one model.
 * @param {Pi} pi
 * @param {ModelTraits} model
 */
function serve(pi, model) {
  const { url, key, options } = /** @type {Endpoint} */ (setup.endpoint);
  const api = options.api ?? "openai-completions";
  setup.served = model;
  pi.registerProvider(ENDPOINT, {
    api,
    baseUrl: api === "anthropic-messages" ? url : `${url}/v1`,
    apiKey: literal(key),
    models: [
      {
        name: model.id,
        reasoning: false,
        input: ["text", "image"],
        cost: FREE,
        contextWindow: 128000,
        maxTokens: 16384,
        ...model,
        ...options,
        compat: { supportsDeveloperRole: false, supportsStore: false, ...options.compat },
      },
    ],
  });
}

/**
 * lookUp returns what Pi's catalogue says of an id, by preference for its maker's own service.
 * @param {Context} ctx
 * @param {string} id
 */
function lookUp(ctx, id) {
  const namesakes = ctx.modelRegistry.getAll().filter((model) => model.id === id && model.provider !== ENDPOINT);
  const known = namesakes.find((model) => ["anthropic", "openai", "google"].includes(model.provider)) ?? namesakes[0];
  if (!known) return undefined;
  const { name, reasoning, thinkingLevelMap, input, cost, contextWindow, maxTokens } = known;
  return { id, name, reasoning, thinkingLevelMap, input, cost, contextWindow, maxTokens };
}

/**
 * @template {keyof Inputs} Op
 * @param {Control<Op>} control
 * @param {Pi} pi
 * @param {Context} ctx
 */
function operate({ op, input }, pi, ctx) {
  return operations[op](input, pi, ctx);
}

/** @type {Operations} */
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
    const model = ctx.modelRegistry.find(ENDPOINT, id);
    if (!model || !(await pi.setModel(model))) throw new Error(`cannot select ${id} on the endpoint`);
  },

  // served lists the endpoint's models.
  async served(_input, _pi, ctx) {
    const { url, key } = /** @type {Endpoint} */ (setup.endpoint);
    const response = await fetch(`${url}/v1/models`, {
      headers: { Authorization: `Bearer ${key}` },
      signal: AbortSignal.timeout(20_000),
    });
    if (!response.ok) throw new Error(`${response.status}: ${url}/v1/models gave no list of models`);
    const { data } = /** @type {{ data: { id: string }[] }} */ (await response.json());
    return data.map(({ id }) => ({ reasoning: true, ...lookUp(ctx, id), id }));
  },

  inject(history, _pi, { model, sessionManager }) {
    if (!model) throw new Error("no model is selected");
    const { api, provider, id } = model;
    for (const { role, text } of history) {
      const message = { role, content: [{ type: "text", text }], timestamp: Date.now() };
      if (role === "assistant") {
        Object.assign(message, {
          api,
          provider,
          model: id,
          stopReason: "stop",
          usage: { ...FREE, totalTokens: 0, cost: { ...FREE, total: 0 } },
        });
      }
      sessionManager.appendMessage(message);
    }
  },
};
