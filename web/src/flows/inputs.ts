export interface Input {
  name: string;
  type: string;
  description?: string;
  /** An input without one must be given. */
  default?: unknown;
  schema?: unknown;
}

/** What has been typed, by input. One that is absent or empty is left to its default. */
export type Typed = Record<string, string>;

export const typedOf = (typed: Typed, { name }: Input) => (Object.hasOwn(typed, name) && typed[name]) || "";

export const asText = (value: unknown) => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));

const schemaOf = ({ schema }: Input) => (schema ?? {}) as { enum?: unknown[]; items?: { type?: string } };

export const choicesOf = (input: Input) =>
  (schemaOf(input).enum ?? (input.type === "boolean" ? [true, false] : undefined))?.map(asText);

/** Whether it is a list of texts, which is typed an item a line. */
export const isLines = (input: Input) =>
  input.type === "array" && (schemaOf(input).items?.type ?? "string") === "string";

/** Returns the inputs as JSON has them, or throws for the first that cannot be read. */
export function valuesOf(inputs: Input[], typed: Typed): Record<string, unknown> {
  const given = inputs.filter((input) => typedOf(typed, input) !== "");
  return Object.fromEntries(given.map((input) => [input.name, read(input, typedOf(typed, input))]));
}

function read(input: Input, text: string): unknown {
  const { name, type } = input;
  if (type === "string") return text;
  if (type === "integer" || type === "number") {
    if (type === "integer" ? Number.isSafeInteger(Number(text)) : Number.isFinite(Number(text))) return Number(text);
    throw new Error(`The input \`${name}\` must be a ${type === "integer" ? "whole number below 2^53" : "number"}.`);
  }
  if (isLines(input) && !/^\s*\[/.test(text)) return text.split("\n").flatMap((line) => line.trim() || []);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`The input \`${name}\` is not JSON: ${(error as Error).message}`);
  }
}
