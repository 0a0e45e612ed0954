import type { Schemas } from "./routes.ts";

/** A code of the server's, or "unreachable" if no answer came from it. */
export type ErrorCode = Schemas["Problem"]["code"] | "unreachable";

/** What every call throws, unless it was aborted. Its message names the cause and the fix. */
export class ReinsError extends Error {
  override readonly name = "ReinsError";
  /** The HTTP status, or 0 if there was none. */
  readonly status: number;
  readonly code: ErrorCode;

  constructor(status: number, code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.status = status;
    this.code = code;
  }
}

export function unreachable(what: string, cause?: unknown, status = 0): ReinsError {
  return new ReinsError(status, "unreachable", `${what} Check that the Reins server is running.`, { cause });
}

/** Reads the problem in a response. One that holds none came from something else, such as a proxy. */
export async function refusal(response: Response): Promise<ReinsError> {
  const problem = (await response.json().catch(() => null)) as Partial<Schemas["Problem"]> | null;
  if (typeof problem?.code !== "string" || typeof problem.detail !== "string") {
    return stranger(response);
  }
  return asError({ ...problem, status: response.status } as Schemas["Problem"]);
}

export function asError(problem: Schemas["Problem"]): ReinsError {
  return new ReinsError(problem.status, problem.code, problem.detail);
}

export function stranger(response: Response): ReinsError {
  return unreachable(`The answer (HTTP ${response.status}) did not come from Reins.`, undefined, response.status);
}

/** Whether the same request may succeed later. */
export function isPassing(error: unknown): error is ReinsError {
  return error instanceof ReinsError && (error.status === 0 || error.status === 408 || error.status >= 500);
}
