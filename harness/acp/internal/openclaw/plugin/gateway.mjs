import { setTimeout as sleep } from "node:timers/promises";

/** @import { Address, Frame, Listener, Refusal, Replies } from "../host.d.ts" */

const protocol = 4;

/**
 * connect returns a function that calls the gateway's methods. A plugin that is
 * not OpenClaw's own can reach them only as a client.
 * @param {Address} address
 * @param {Listener} onEvent
 * @param {() => void} onClose
 */
export async function connect({ port, auth }, onEvent, onClose) {
  for (;;) {
    try {
      return await dial(port, auth.token, onEvent, onClose);
    } catch (error) {
      const { cause } = /** @type {{ cause?: Refusal }} */ (error);
      if (!cause?.retryable) throw error;
      await sleep(cause.retryAfterMs ?? 250); // it is still starting
    }
  }
}

/**
 * @param {number} port
 * @param {string} token
 * @param {Listener} onEvent
 * @param {() => void} onClose
 */
async function dial(port, token, onEvent, onClose) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}`);
  /** @type {PromiseWithResolvers<unknown>} */
  const challenge = Promise.withResolvers();
  const waiting = new Map([["challenge", challenge]]);

  socket.addEventListener("close", ({ code, reason }) => {
    for (const { reject } of waiting.values()) reject(new Error(`the gateway hung up (${code} ${reason})`));
  });
  socket.addEventListener("message", ({ data }) => {
    const frame = /** @type {Frame} */ (JSON.parse(data));
    if (frame.type === "event" && frame.event === "connect.challenge") challenge.resolve(undefined);
    else if (frame.type === "event") onEvent(frame.event, frame.payload);
    else if (frame.ok) waiting.get(frame.id)?.resolve(frame.payload);
    else waiting.get(frame.id)?.reject(new Error(frame.error.message, { cause: frame.error }));
  });

  /**
   * @template {keyof Replies} Method
   * @param {Method} method
   * @param {object} params
   */
  const call = (method, params) => {
    const id = crypto.randomUUID();
    /** @type {PromiseWithResolvers<unknown>} */
    const reply = Promise.withResolvers();
    waiting.set(id, reply);
    socket.send(JSON.stringify({ type: "req", id, method, params }));
    return /** @type {Promise<Replies[Method]>} */ (reply.promise.finally(() => waiting.delete(id)));
  };

  await challenge.promise;
  // A backend on loopback needs no paired device.
  await call("connect", {
    minProtocol: protocol,
    maxProtocol: protocol,
    client: { id: "gateway-client", mode: "backend", version: "1", platform: process.platform },
    role: "operator",
    scopes: ["operator.admin"],
    auth: { token },
  });
  socket.addEventListener("close", onClose);
  return call;
}
