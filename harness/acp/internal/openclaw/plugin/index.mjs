// OpenClaw's own ACP bridge is a second process, which never asks, drops errors
// and has no models or usage. This plugin serves ACP from inside the gateway.
import { Agent } from "./agent.mjs";

/** @import { Api, Provider, ProviderConfig } from "../host.d.ts" */

// OpenClaw evaluates a plugin anew for each registry that it builds.
const running = Symbol.for("reins.agent");
const kept = /** @type {Record<symbol, Agent | undefined>} */ (globalThis);

// A person may take hours. This is the longest that a timer can wait.
const forever = 2 ** 31 - 1;

export default {
  id: "reins",
  /** @param {Api} api */
  register(api) {
    const agent = () => kept[running];
    const turn = () => agent()?.turn;

    const { provider } = api.pluginConfig ?? {};
    if (provider) api.registerProvider(anyModel(provider, api.config.models.providers[provider]));

    api.on("gateway_start", () => {
      kept[running] ??= new Agent(api);
    });

    api.on("before_agent_run", (_, run) => {
      const current = turn();
      const reason = current ? current.objection(run) : "no prompt is waiting for an answer";
      return reason ? { outcome: "block", reason, message: `Reins stopped this run: ${reason}.` } : { outcome: "pass" };
    });

    // It runs last and returns the arguments, so that no other hook can change
    // what was approved.
    api.on(
      "before_tool_call",
      async ({ toolCallId, toolName, params }, { abortSignal }) => {
        const current = turn();
        const denial = current
          ? await current.authorize(toolCallId, toolName, params, abortSignal)
          : "The turn is over.";
        return denial ? { block: true, blockReason: denial } : { params };
      },
      { priority: Number.MIN_SAFE_INTEGER, timeoutMs: forever },
    );

    api.on("before_prompt_build", () => ({ appendSystemContext: agent()?.instructions }));
    api.on("llm_output", (output, run) => turn()?.count(output, run));
  },
};

/**
 * anyModel describes each model of an endpoint like its first. OpenClaw would
 * take one that the config does not list for a text model with no effort.
 * @param {string} provider
 * @param {ProviderConfig} config
 * @returns {Provider}
 */
function anyModel(provider, { api, baseUrl, models: [first] }) {
  const defaults = {
    contextWindow: 200_000,
    maxTokens: 8192,
    cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
  };
  return {
    id: provider,
    label: "Endpoint",
    auth: [],
    resolveDynamicModel: ({ modelId }) => ({
      ...defaults,
      ...first,
      id: modelId,
      name: modelId,
      provider,
      api,
      baseUrl,
    }),
  };
}
