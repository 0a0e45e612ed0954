// Client is the ACP client, as JSON-RPC on standard input and output.
export class Client {
  #waiting = new Map();
  #requests = 0;

  // methods serves its requests and notifications, and hangUp the end of its input.
  constructor(methods, hangUp) {
    let partial = "";
    process.stdin.setEncoding("utf8");
    process.stdin.on("end", hangUp);
    process.stdin.on("data", (text) => {
      // Not readline, which also splits at U+2028.
      const lines = text.split("\n");
      lines[0] = partial + lines[0];
      partial = lines.pop();
      for (const line of lines) this.#receive(methods, JSON.parse(line));
    });
  }

  notify(method, params) {
    this.#send({ method, params });
  }

  // call resolves to nothing if the request fails or is withdrawn by signal.
  async call(method, params, signal) {
    const id = ++this.#requests;
    const withdraw = () => this.notify("$/cancel_request", { requestId: id });
    const reply = new Promise((resolve) => this.#waiting.set(id, resolve));
    this.#send({ id, method, params });
    signal?.addEventListener("abort", withdraw);
    const result = await reply;
    signal?.removeEventListener("abort", withdraw);
    this.#waiting.delete(id);
    return result;
  }

  async #receive(methods, { id, method, params, result }) {
    if (method === undefined) return this.#waiting.get(id)?.(result);
    let reply = { error: { code: -32601, message: `no method ${method}` } };
    try {
      if (Object.hasOwn(methods, method)) reply = { result: (await methods[method](params)) ?? {} };
    } catch (error) {
      reply = { error: { code: -32603, message: error.message } };
    }
    if (id !== undefined) this.#send({ id, ...reply });
  }

  #send(message) {
    process.stdout.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
  }
}
