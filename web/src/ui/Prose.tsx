/** Returns a message or an error as a sentence. */
export function sentence(error: unknown): string {
  const text = (error instanceof Error ? error.message : String(error)).trim();
  return text
    .replace(/^[a-z]+\b(?![./_-])/, (word) => word.charAt(0).toUpperCase() + word.slice(1))
    .replace(/[\w)`"]$/, "$&.");
}

/** Shows a message of the server's, in which commands stand between backticks. */
export function Prose({ text }: { text: string }) {
  return text.split(/`([^`]+)`/).map((part, at) =>
    // biome-ignore lint/suspicious/noArrayIndexKey: the parts of a text have no other identity
    at % 2 ? <code key={at}>{part}</code> : part,
  );
}
