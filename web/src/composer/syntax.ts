/** Splits a slash command. A path, such as /etc/hosts, is none. */
export function commandIn(text: string): { name: string; argument?: string } | undefined {
  const [, name, argument] = /^\/([^\s/]*)(?:\s(.*))?$/s.exec(text) ?? [];
  return name === undefined ? undefined : { name, argument: argument?.trim() };
}

const longestQuery = 200;

/** Finds the @ word that ends at the caret. An email address is none. */
export function mentionAt(text: string, caret: number): { start: number; query: string } | undefined {
  const query = /(?:^|[\s(])@([^\s@"]*)$/.exec(text.slice(Math.max(0, caret - longestQuery), caret))?.[1];
  return query === undefined ? undefined : { start: caret - query.length - 1, query };
}

/** A folder stays open for more of the path. */
export function mention(path: string): string {
  if (/\s/.test(path)) return `@"${path}" `;
  return path.endsWith("/") ? `@${path}` : `@${path} `;
}
