import { setTimeout as sleep } from "node:timers/promises";

const protocol = 4;

// connect returns a function that calls the gateway's methods. A plugin that is
// not OpenClaw's own can reach them only as a client.
export async function connect({ port, auth }, onEvent, onClose) {
  for (;;) {
    try {
      return await dial(port, auth.token, onEvent, onClose);
    } catch (error) {
      if (!error.cause?.retryable) throw error;
      await sleep(error.cause.retryAfterMs ?? 250); // it is still starting
    }
  }
}

async function dial(port, token, onEvent, onClose) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}`);
  const challenge = Promise.withResolvers();
  const waiting = new Map([["challenge", challenge]]);

  socket.addEventListener("close", ({ code, reason }) => {
    for (const { reject } of waiting.values()) reject(new Error(`the gateway hung up (${code} ${reason})`));
  });
  socket.addEventListener("message", ({ data }) => {
    const { type, id, ok, payload, error, event } = JSON.parse(data);
    if (event === "connect.challenge") challenge.resolve();
    else if (type === "event") onEvent(event, payload);
    else if (ok) waiting.get(id)?.resolve(payload);
    else waiting.get(id)?.reject(new Error(error.message, { cause: error }));
  });

  const call = (method, params) => {
    const id = crypto.randomUUID();
    const reply = Promise.withResolvers();
    waiting.set(id, reply);
    socket.send(JSON.stringify({ type: "req", id, method, params }));
    return reply.promise.finally(() => waiting.delete(id));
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
