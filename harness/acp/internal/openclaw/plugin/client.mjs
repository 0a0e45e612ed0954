/** @import { Incoming, Methods, Params } from "../acp.d.ts" */

// Client is the ACP client, as JSON-RPC on standard input and output.
export class Client {
  /** @type {Map<unknown, (result: unknown) => void>} */
  #waiting = new Map();
  #requests = 0;

  /**
   * methods serves its requests and notifications, and hangUp the end of its input.
   * @param {Methods} methods
   * @param {() => void} hangUp
   */
  constructor(methods, hangUp) {
    let partial = "";
    process.stdin.setEncoding("utf8");
    process.stdin.on("end", hangUp);
    process.stdin.on("data", (/** @type {string} */ text) => {
      // Not readline, which also splits at U+2028.
      const lines = text.split("\n");
      lines[0] = partial + lines[0];
      partial = lines.pop() ?? "";
      for (const line of lines) this.#receive(methods, /** @type {Incoming} */ (JSON.parse(line)));
    });
  }

  /**
   * @param {string} method
   * @param {object} params
   */
  notify(method, params) {
    this.#send({ method, params });
  }

  /**
   * call resolves to nothing if the request fails or is withdrawn by signal.
   * @param {string} method
   * @param {object} params
   * @param {AbortSignal} [signal]
   * @returns {Promise<unknown>}
   */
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

  /**
   * @template {keyof Params} Method
   * @param {Methods} methods
   * @param {Incoming<Method>} message
   */
  async #receive(methods, { id, method, params, result }) {
    if (method === undefined) return this.#waiting.get(id)?.(result);
    /** @type {{ result: unknown } | { error: { code: number, message: string } }} */
    let reply = { error: { code: -32601, message: `no method ${method}` } };
    try {
      if (Object.hasOwn(methods, method)) reply = { result: (await methods[method](params)) ?? {} };
    } catch (error) {
      reply = { error: { code: -32603, message: /** @type {Error} */ (error).message } };
    }
    if (id !== undefined) this.#send({ id, ...reply });
  }

  /** @param {object} message */
  #send(message) {
    process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }
}
