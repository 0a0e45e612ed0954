import { readFileSync, writeFileSync } from "node:fs";
import { Client } from "./client.mjs";
import { connect } from "./gateway.mjs";
import { Turn } from "./turn.mjs";
import { replay } from "./updates.mjs";

/** @import { Opening, Params } from "../acp.d.ts" */
/** @import { Api, Gateway, Model, Session } from "../host.d.ts" */

// The gateway has a state folder of its own, and so only this session.
const sessionKey = "agent:main:reins";

// These commands change nothing outside the session. Any other is decided like a tool call.
const harmless = new Set(
  `help commands tools status whoami context tasks agents models usage name compact stop
   think fast verbose trace reasoning model skill btw`.split(/\s+/),
);

// Agent serves ACP's methods from the gateway's.
export class Agent {
  // turn is the prompt in progress, if there is one.
  /** @type {Turn | undefined} */
  turn;
  /** @type {string | undefined} */
  instructions;

  #client;
  /** @type {Gateway} */
  #gateway = () => Promise.reject(new Error("was not initialized"));
  #sessionId = "";
  #dir = "";
  // record is the file by which Reins lists the session.
  #record;
  // provider is the endpoint's, whose models go by their bare names.
  #provider;
  /** @type {Model[]} */
  #models = [];
  // session is how the gateway last described it.
  /** @type {Session} */
  #session = {};
  #stopping = false;

  /** @param {Api} api */
  constructor(api) {
    this.#provider = api.pluginConfig.provider;
    this.#record = api.pluginConfig.record;
    const stop = () => this.#stop();
    const connected = connect(api.config.gateway, (name, payload) => this.turn?.gatewayEvent(name, payload), stop);
    // Unlike the socket's, these events are in order with the hooks.
    api.runtime.events.onAgentEvent((event) => this.turn?.agentEvent(event));

    this.#client = new Client(
      {
        initialize: async () => {
          this.#gateway = await connected;
          return {
            protocolVersion: 1,
            agentInfo: { name: "openclaw", version: api.runtime.version },
            agentCapabilities: {
              loadSession: true,
              sessionCapabilities: { resume: {} },
              promptCapabilities: { image: true },
            },
          };
        },
        "session/new": (params) => this.#open(params),
        "session/resume": (params) => this.#open(params),
        "session/load": (params) => this.#load(params),
        "session/set_config_option": (params) => this.#set(params),
        "session/prompt": (params) => this.#prompt(params),
        "session/cancel": () => this.turn?.cancel(),
      },
      stop,
    );
  }

  // The gateway would otherwise wait for a run to end, or resume it on its next start.
  async #stop() {
    if (this.#stopping) return;
    this.#stopping = true;
    await this.turn?.cancel().catch(() => {});
    process.emit("SIGTERM");
  }

  /** @param {Opening} params */
  async #open({ cwd, _meta: { sessionId, instructions } }) {
    this.#dir = cwd;
    this.#sessionId = sessionId;
    this.instructions = instructions;
    this.#models = (await this.#gateway("models.list", {})).models;
    await this.#patch({ model: null, thinkingLevel: null, reasoningLevel: "stream" });
    return { sessionId, configOptions: this.#options() };
  }

  /** @param {Params["session/load"]} params */
  async #load({ sessionId }) {
    const { messages } = await this.#gateway("sessions.get", { key: sessionKey, limit: 1e6 });
    for (const update of messages.flatMap(replay)) this.#client.notify("session/update", { sessionId, update });
  }

  /** @param {Params["session/set_config_option"]} params */
  async #set({ configId, value }) {
    const model = this.#provider ? `${this.#provider}/${value}` : value;
    await this.#patch(configId === "model" ? { model, thinkingLevel: null } : { thinkingLevel: value });
    return { configOptions: this.#options() };
  }

  /** @param {object} change */
  async #patch(change) {
    await this.#gateway("sessions.patch", { key: sessionKey, ...change });
    await this.#describe();
  }

  async #describe() {
    this.#session = (await this.#gateway("sessions.describe", { key: sessionKey })).session;
  }

  #options() {
    const {
      modelProvider,
      model,
      thinkingDefault,
      thinkingLevel = thinkingDefault,
      thinkingLevels = [],
    } = this.#session;
    /** @type {(provider?: string, id?: string) => string | undefined} */
    const name = (provider, id) => (provider === this.#provider ? id : `${provider}/${id}`);
    /** @type {(id: string, currentValue: string | undefined, options: object[]) => object} */
    const select = (id, currentValue, options) => ({
      type: "select",
      id,
      name: id,
      category: id,
      currentValue,
      options,
    });
    return [
      select(
        "model",
        name(modelProvider, model),
        this.#models.map((m) => ({ value: name(m.provider, m.id), name: m.name })),
      ),
      select(
        "thought_level",
        thinkingLevel,
        thinkingLevels.map((level) => ({ value: level.id, name: level.label })),
      ),
    ];
  }

  /** @param {Params["session/prompt"]} params */
  async #prompt({ prompt }) {
    const message = prompt.flatMap((block) => block.text ?? []).join("");
    const attachments = prompt.filter((block) => block.data).map(({ mimeType, data }) => ({ mimeType, content: data }));

    const turn = new Turn(this.#client, this.#gateway, this.#sessionId, sessionKey);
    this.turn = turn;
    try {
      const runtime = this.#session.agentRuntime?.id ?? "openclaw";
      if (runtime !== "openclaw") throw new Error(`would hand this model to ${runtime}, whose tools Reins cannot gate`);

      const command = await this.#command(message);
      if (command && command.source !== "skill" && !(command.source === "native" && harmless.has(command.name))) {
        const denial = await turn.authorizeCommand(command.name, message);
        if (denial) throw new Error(`may not run /${command.name}: ${denial}`);
      }
      this.#note(message);
      // Otherwise it would act on a "/model" or a "/exec" anywhere in the text.
      const reply = await turn.run({ message, attachments, suppressCommandInterpretation: !command });
      await this.#describe(); // a command or a tool may have changed the model
      const update = { sessionUpdate: "config_option_update", configOptions: this.#options() };
      this.#client.notify("session/update", { sessionId: this.#sessionId, update });
      return reply;
    } finally {
      this.turn = undefined;
    }
  }

  /** @param {string} message */
  #note(message) {
    let prompt = message.slice(0, 4096);
    try {
      ({ prompt } = /** @type {{ prompt: string }} */ (JSON.parse(readFileSync(this.#record, "utf8"))));
    } catch {
      // This is the first.
    }
    writeFileSync(this.#record, JSON.stringify({ dir: this.#dir, prompt, updated: new Date() }), { mode: 0o600 });
  }

  /** @param {string} message */
  async #command(message) {
    const word = /^\s*(\/[^\s:]+)/.exec(message)?.[1].toLowerCase();
    if (!word) return undefined;
    const { commands } = await this.#gateway("commands.list", {});
    return commands.find((command) => command.textAliases?.includes(word));
  }
}
