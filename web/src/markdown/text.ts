// Text from models and tools can hold characters that act instead of showing: on a terminal that it is pasted
// into, or on the order in which its neighbours are drawn.

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
const terminalEscape = /\x1b\[[0-?]{0,64}[ -/]{0,4}[@-~]|\x1b\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)|\x1b[()][0-B]/g;
const acting = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;
const unseen = /(?![\n\t ])([\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/gu;

/** Names a character, as in `<U+202E>`. */
export function spell(character: string): string {
  return `<U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}>`;
}

/** Drops terminal escapes, and spells out the other characters that act. */
export function clean(text: string): string {
  return text.replace(terminalEscape, "").replace(/\r\n?/g, "\n").replace(acting, spell);
}

/** Cleans a command's output, and leaves out what a terminal would have written over, such as a progress bar. */
export function cleanOutput(text: string): string {
  if (!text.includes("\r")) return clean(text);
  return clean(
    text
      .split("\n")
      .map((line) => line.split("\r").findLast((part) => part.replace(terminalEscape, "")) ?? "")
      .join("\n"),
  );
}

/** Drops nothing, and spells out every character that cannot be seen: for text that a person must judge. */
export function reveal(text: string): string {
  return text.replace(unseen, spell);
}

/** Splits text so that each character that cannot be seen has an odd index. */
export function splitAtUnseen(text: string): string[] {
  return text.split(unseen);
}

/** Returns the start of a text as one clean line. */
export function oneLine(text: string, length = 300): string {
  const line = clean(text.slice(0, length)).replace(/\s+/g, " ").trim();
  return text.length > length ? `${line}…` : line;
}

/** Returns the address if it is one that a person may be sent to. */
export function safeLink(address: string): string | undefined {
  if (!/^(https?:\/\/|mailto:)/i.test(address) || !URL.canParse(address)) return undefined;
  return new URL(address).href;
}
