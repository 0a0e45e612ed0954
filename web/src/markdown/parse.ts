import MarkdownIt, { type Env, type Token } from "markdown-it";

/** A token, with those that it encloses. */
export interface Node {
  token: Token;
  children: Node[];
}

export interface Parsed {
  source: string;
  blocks: Node[];
  /** How many blocks no further text can change, where they end, and how many tokens they have. */
  settled: { blocks: number; end: number; tokens: number };
  /** Where the blocks end. What follows was too much to lay out, and is left as plain text. */
  end: number;
}

// Limits that keep the work for one text to a fraction of a second, whatever it holds.
export const maxSource = 200_000;
const maxTokens = 30_000;
const maxParagraph = 20_000;
const maxDepth = 40;

const parser = new MarkdownIt({ html: false, linkify: true, breaks: true, maxNesting: maxDepth });
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
// Every link is parsed, so that its label reads well. Which of them lead anywhere is decided when they are drawn.
parser.validateLink = () => true;
parser.core.ruler.before("inline", "long_paragraph", ({ tokens }) => {
  for (const token of tokens) {
    if (token.type === "inline" && token.content.length > maxParagraph) token.type = "text";
  }
});
parser.core.ruler.before("inline", "task", ({ tokens }) => {
  for (const [i, token] of tokens.entries()) {
    const item = tokens[i - 2];
    const box = token.type === "inline" && item?.type === "list_item_open" && /^\[([ xX])\] /.exec(token.content);
    if (!box) continue;
    item.meta = { done: box[1] !== " " };
    token.content = token.content.slice(box[0].length);
  }
});

const nothing: Parsed = { source: "", blocks: [], settled: { blocks: 0, end: 0, tokens: 0 }, end: 0 };

/**
 * Parses Markdown of up to maxSource characters, whose lines end in LF. If it continues the text that was parsed before, the blocks that had
 * settled are neither parsed again nor replaced.
 */
export function parse(source: string, before = nothing): Parsed {
  if (source === before.source) return before;
  const from = source.startsWith(before.source) ? before : nothing;
  if (from.end < from.source.length) return { ...from, source };
  const start = from.settled.end;
  const tail = source.slice(start);
  const env: Env = {};
  const fresh = nest(parser.parse(tail, env));
  // A link's definition can change any block.
  if (env.references && start > 0) return parse(source);

  const offsets = lineOffsets(tail);
  const blocks = from.blocks.slice(0, from.settled.blocks);
  let { settled } = from;
  let { tokens } = settled;
  for (const [i, block] of fresh.entries()) {
    const offset = start + (offsets[block.token.map?.[0] ?? 0] ?? 0);
    // The last block may yet join the one before it, as "2" does a list when it becomes "2.".
    if (i < fresh.length - 1 && !env.references) settled = { blocks: blocks.length, end: offset, tokens };
    tokens += size(block);
    if (tokens > maxTokens) return { source, blocks, settled, end: offset };
    blocks.push(block);
  }
  return { source, blocks, settled, end: source.length };
}

function lineOffsets(text: string): number[] {
  const offsets = [0];
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) offsets.push(at + 1);
  return offsets;
}

/** Makes a tree of a list of tokens. Emphasis can nest without limit, so what lies too deep is flattened. */
function nest(tokens: Token[]): Node[] {
  const top: Node[] = [];
  const open = [top];
  for (const token of tokens) {
    const siblings = open.at(-1) ?? top;
    if (token.nesting < 0) {
      open.pop();
    } else if (token.nesting > 0 && open.length > maxDepth) {
      open.push(siblings);
    } else {
      const node = { token, children: token.children ? nest(token.children) : [] };
      siblings.push(node);
      if (token.nesting > 0) open.push(node.children);
    }
  }
  return top;
}

/** Counts a block's tokens. The parser drops what lies too deep, so a block that may have lost text fits nowhere. */
function size(node: Node): number {
  if (node.token.block && node.token.level >= maxDepth - 1) return Number.POSITIVE_INFINITY;
  return node.children.reduce((sum, child) => sum + size(child), 1);
}
