// Pi lets an extension import its package, which is not installed here.
declare module "@earendil-works/pi-coding-agent" {
  export function createMcpExtension(options: {
    loadConfig(): { servers: unknown[]; errors: string[] };
  }): (pi: import("./types.d.ts").Pi) => void | Promise<void>;
}
