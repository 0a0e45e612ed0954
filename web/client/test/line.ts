import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

/** What befalls one request, once that many bytes of the answer have passed. */
export type Fault = { after: number; does: "cut" | "stall" };

/** A faulty line to a server on loopback. */
export class Line {
  /** Each request takes the next, while there is one. */
  readonly faults: Fault[] = [];
  readonly #sockets = new Set<Socket>();
  readonly #streams = new Set<Socket>();
  readonly #relay = createServer((near) => this.#carry(near));
  readonly #target: URL;

  constructor(url: string) {
    this.#target = new URL(url);
  }

  /** Returns the address that leads through the line. */
  async open(): Promise<string> {
    await once(this.#relay.listen(0, "127.0.0.1"), "listening");
    return `http://${this.#host}`;
  }

  /** How many connections are open that carry a stream of events. */
  get streams(): number {
    return this.#streams.size;
  }

  close(): void {
    this.#relay.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  get #host(): string {
    return `127.0.0.1:${(this.#relay.address() as AddressInfo).port}`;
  }

  #carry(near: Socket): void {
    const far = connect(Number(this.#target.port), this.#target.hostname);
    const host = this.#host;
    let fault: Fault | undefined;
    let room = Number.POSITIVE_INFINITY;

    this.#sockets.add(near);
    near.on("close", () => {
      this.#sockets.delete(near);
      this.#streams.delete(near);
      far.destroy();
    });
    far.on("close", () => near.end());
    for (const socket of [near, far]) socket.on("error", () => socket.destroy());

    near.setEncoding("latin1").on("data", (text: string) => {
      if (text.includes(host)) {
        fault = this.faults.shift();
        room = fault?.after ?? Number.POSITIVE_INFINITY;
      }
      // The server refuses any Host but its own.
      far.write(text.replace(host, this.#target.host), "latin1");
    });
    far.on("data", (bytes: Buffer) => {
      if (bytes.includes("text/event-stream")) this.#streams.add(near);
      near.write(bytes.subarray(0, Math.max(room, 0)));
      room -= bytes.length;
      if (room <= 0 && fault?.does === "cut") far.destroy();
    });
  }
}
