// These functions turn OpenClaw's records into ACP's session updates.

/** @import { ChunkKind, Update } from "../acp.d.ts" */
/** @import { Block, Content, Message, ToolResult } from "../host.d.ts" */

/**
 * @param {ChunkKind} sessionUpdate
 * @param {string} messageId
 * @param {string} text
 */
export function chunk(sessionUpdate, messageId, text) {
  return { sessionUpdate, messageId, content: { type: "text", text } };
}

/**
 * Reins tells a call's kind from its name.
 * @param {string} toolCallId
 * @param {string} name
 * @param {unknown} rawInput
 */
export function toolCall(toolCallId, name, rawInput) {
  return { sessionUpdate: "tool_call", toolCallId, name, title: name, rawInput };
}

/**
 * @param {string} toolCallId
 * @param {"in_progress" | "completed" | "failed"} status
 * @param {ToolResult | undefined} result
 */
export function toolResult(toolCallId, status, result) {
  const { exitCode, patch } = result?.details ?? {};
  const content = blocks(result?.content).map((block) => ({ type: "content", content: block }));
  return { sessionUpdate: "tool_call_update", toolCallId, status, content, rawOutput: { exitCode, patch } };
}

/** @param {Message | undefined} message */
export function textOf(message) {
  return blocks(message?.content)
    .flatMap((block) => block.text ?? [])
    .join("\n");
}

/**
 * replay returns the updates that tell one message of a transcript.
 * @param {Message} message
 * @param {number} index
 * @returns {Update[]}
 */
export function replay(message, index) {
  switch (message.role) {
    case "user":
      return [chunk("user_message_chunk", String(index), textOf(message))];
    case "assistant":
      return [
        chunk("agent_message_chunk", String(index), textOf(message)),
        ...blocks(message.content)
          .filter((block) => block.type === "toolCall")
          .map((call) => toolCall(call.id, call.name, call.arguments)),
      ];
    case "toolResult":
      return [toolResult(message.toolCallId, message.isError ? "failed" : "completed", message)];
  }
  return [];
}

/**
 * @param {Content | undefined} content
 * @returns {Block[]}
 */
function blocks(content) {
  return typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []);
}
