import { chunk, textOf, toolCall, toolResult } from "./updates.mjs";

/** @import { ChunkKind, Decision, Update } from "../acp.d.ts" */
/** @import { AgentEvent, Attempt, Gateway, Payload, Replies, Run, ToolEvent } from "../host.d.ts" */
/** @import { Client } from "./client.mjs" */

const tokenKinds = /** @type {const} */ (["input", "output", "cacheRead", "cacheWrite"]);

const options = [
  { optionId: "allow", name: "Allow", kind: "allow_once" },
  { optionId: "reject", name: "Reject", kind: "reject_once" },
];

// A Turn is one prompt. It lasts until its run has ended, and so have the
// subagents that it started and the runs that take their answers.
export class Turn {
  #client;
  #gateway;
  #sessionId;
  #sessionKey;

  #runId = crypto.randomUUID();
  // runs are those of the session itself, as opposed to its subagents'.
  /** @type {Set<string | undefined>} */
  #runs = new Set([this.#runId]);
  // subagents tells of each whether its answer is still to come.
  /** @type {Map<string, boolean>} */
  #subagents = new Map();
  // sent resolves once the gateway has the prompt.
  /** @type {Promise<Replies["chat.send"]> | undefined} */
  #sent;
  /** @type {PromiseWithResolvers<void>} */
  #ended = Promise.withResolvers();
  /** @type {"end_turn" | "max_tokens" | "cancelled" | undefined} */
  #stopReason;
  #cancelled = false;

  // shown is the latest message and the latest thought, as far as they were sent.
  /** @type {Partial<Record<ChunkKind, { item?: string, id: string, text: string }>>} */
  #shown = {};
  #usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, cost: 0 };
  // last is the model's latest reply in the session itself.
  /** @type {Attempt["lastAssistant"]} */
  #last;
  /** @type {{ reason?: string, message?: string } | undefined} */
  #failure;

  /**
   * @param {Client} client
   * @param {Gateway} gateway
   * @param {string} sessionId
   * @param {string} sessionKey
   */
  constructor(client, gateway, sessionId, sessionKey) {
    this.#client = client;
    this.#gateway = gateway;
    this.#sessionId = sessionId;
    this.#sessionKey = sessionKey;
  }

  /**
   * run resolves to the reply to session/prompt. It throws only if the session
   * did not take the prompt.
   * @param {object} prompt
   */
  async run(prompt) {
    if (this.#cancelled) throw new Error("was interrupted");
    this.#sent = this.#gateway("chat.send", {
      ...prompt,
      sessionKey: this.#sessionKey,
      idempotencyKey: this.#runId,
      queueMode: "interrupt",
    });
    const { status } = await this.#sent;
    if (status === "error") throw new Error("failed before the run began");
    if (status !== "ok") await this.#ended.promise;

    const { input, output, cacheRead, cacheWrite, cost } = this.#usage;
    const totalTokens = input + output + cacheRead + cacheWrite;
    const usage = {
      totalTokens,
      inputTokens: input,
      outputTokens: output,
      cachedReadTokens: cacheRead,
      cachedWriteTokens: cacheWrite,
    };
    return {
      stopReason: this.#cancelled ? "cancelled" : (this.#stopReason ?? "end_turn"),
      usage: totalTokens ? usage : undefined,
      _meta: { cost, failure: this.#cancelled ? undefined : this.#failure },
    };
  }

  async cancel() {
    this.#cancelled = true;
    if (!this.#sent) return;
    try {
      await this.#sent;
      await this.#gateway("sessions.abort", { key: this.#sessionKey, clearQueued: true });
      await this.#gateway("agent.wait", { runId: this.#runId, timeoutMs: 5000 });
    } finally {
      this.#ended.resolve();
    }
  }

  /**
   * objection says why a run may not begin, if it may not.
   * @param {Run} run
   */
  objection({ runId, modelProviderId }) {
    if (modelProviderId?.endsWith("-cli")) return `${modelProviderId} has tools that Reins cannot gate`;
    // Such as the one in which the gateway takes up a turn that a crash ended.
    if (runId !== this.#runId && this.#subagents.size === 0) return "no prompt asked for it";
    return undefined;
  }

  /**
   * authorize resolves to the reason for a denial, or to nothing.
   * @param {string | undefined} id
   * @param {string} name
   * @param {object} input
   * @param {AbortSignal} [signal]
   */
  async authorize(id, name, input, signal) {
    if (this.#cancelled || signal?.aborted) return "The turn was interrupted.";
    const { sessionUpdate: _, ...call } = toolCall(id ?? crypto.randomUUID(), name, input);
    const request = { sessionId: this.#sessionId, toolCall: call, options };
    const reply = /** @type {Decision | undefined} */ (
      await this.#client.call("session/request_permission", request, signal)
    );
    return reply?.outcome.optionId === "allow" ? undefined : reply?._meta?.reason || "The call was denied.";
  }

  /**
   * @param {string} name
   * @param {string} text
   */
  async authorizeCommand(name, text) {
    const id = crypto.randomUUID();
    const denial = await this.authorize(id, `/${name}`, { text });
    this.#update(toolResult(id, denial ? "failed" : "completed", { content: denial }));
    return denial;
  }

  /**
   * count takes the end of one attempt at a run.
   * @param {Attempt} attempt
   * @param {Run} run
   */
  count({ usage, lastAssistant, contextTokenBudget }, { runId }) {
    for (const key of tokenKinds) this.#usage[key] += usage?.[key] ?? 0;
    this.#usage.cost += usage?.cost?.total ?? 0;
    if (!this.#runs.has(runId)) return;
    this.#last = lastAssistant;
    const used = lastAssistant?.usage?.totalTokens;
    if (used) this.#update({ sessionUpdate: "usage_update", used, size: contextTokenBudget });
  }

  /** @param {AgentEvent} event */
  agentEvent({ runId, sessionKey, stream, data }) {
    if (sessionKey === this.#sessionKey && this.#subagents.size > 0) this.#runs.add(runId);
    if (stream === "tool") return this.#tool(data);
    if (!this.#runs.has(runId)) return;
    if (stream === "assistant") this.#show("agent_message_chunk", data.itemId, data.text);
    if (stream === "item" && data.kind === "preamble" && data.phase === "end") this.#preamble(data.progressText);
    if (stream === "thinking") this.#show("agent_thought_chunk", data.itemId, data.text);
    if (stream === "compaction" && data.phase === "end" && data.completed) {
      this.#update({ sessionUpdate: "compaction_update", compactionId: runId, status: "completed" });
    }
    if (stream === "run_status" && data.phase === "retrying") {
      this.#client.notify("_openclaw/retrying", { ...this.#cause(data.reason, data.message), delayMs: data.delayMs });
    }
  }

  /**
   * @param {string} name
   * @param {Payload} payload
   */
  gatewayEvent(name, payload) {
    if (name === "task" && payload.task?.runtime === "subagent") {
      const { id, status, deliveryStatus } = payload.task;
      this.#subagents.set(id, ["queued", "running"].includes(status) || deliveryStatus === "pending");
    } else if (name === "chat" && payload.runId === this.#runId && !this.#stopReason) {
      this.#chat(payload);
    }
    const waiting = !this.#failure && [...this.#subagents.values()].includes(true);
    if (this.#stopReason && !waiting && !this.#cancelled) this.#ended.resolve();
  }

  /** @param {Payload} payload */
  #chat({ state, message, stopReason, errorMessage, errorKind, errorDetail }) {
    if (state === "aborted") {
      this.#stopReason = "cancelled";
    } else if (state === "error" || (state === "final" && this.#last?.stopReason === "error")) {
      this.#stopReason = "end_turn";
      this.#failure = this.#cause(errorDetail?.failoverReason ?? errorKind, errorMessage ?? textOf(message));
    } else if (state === "final") {
      this.#stopReason = stopReason === "length" ? "max_tokens" : "end_turn";
      // A command's answer is not streamed.
      if (!this.#shown.agent_message_chunk) this.#show("agent_message_chunk", this.#runId, textOf(message));
    }
  }

  /**
   * The model service's own words say more than OpenClaw's.
   * @param {string | undefined} reason
   * @param {string | undefined} message
   */
  #cause(reason, message) {
    return { reason, message: this.#last?.errorMessage ?? message };
  }

  /** @param {ToolEvent} event */
  #tool({ phase, toolCallId, name, args, partialResult, result, isError }) {
    if (phase === "start") this.#update(toolCall(toolCallId, name, args));
    if (phase === "update") this.#update(toolResult(toolCallId, "in_progress", partialResult));
    if (phase === "result") this.#update(toolResult(toolCallId, isError ? "failed" : "completed", result));
  }

  /**
   * What the model says before a call comes as one line, and may have been streamed already.
   * @param {string} line
   */
  #preamble(line) {
    const kind = "agent_message_chunk";
    const shown = this.#shown[kind];
    const start = shown?.text.replace(/\s+/g, " ").trim();
    if (shown && start && line.startsWith(start)) this.#show(kind, shown.item, shown.text + line.slice(start.length));
    else this.#show(kind, crypto.randomUUID(), line);
  }

  /**
   * An event has the whole text so far, which OpenClaw may also rewrite.
   * @param {ChunkKind} kind
   * @param {string | undefined} item
   * @param {string | undefined} text
   */
  #show(kind, item, text) {
    if (!text) return;
    let shown = this.#shown[kind];
    if (shown?.item === item && shown?.text.startsWith(text)) return;
    if (!shown || shown.item !== item || !text.startsWith(shown.text)) {
      shown = this.#shown[kind] = { item, id: crypto.randomUUID(), text: "" };
    }
    this.#update(chunk(kind, shown.id, text.slice(shown.text.length)));
    shown.text = text;
  }

  /** @param {Update} update */
  #update(update) {
    this.#client.notify("session/update", { sessionId: this.#sessionId, update });
  }
}
