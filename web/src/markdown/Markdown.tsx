// biome-ignore-all lint/suspicious/noArrayIndexKey: these parts have no identity but their place
import { Image, Square, SquareCheck } from "lucide-react";
import { createElement, Fragment, memo, type ReactNode, useState } from "react";
import { CodeBlock } from "./CodeBlock.tsx";
import { LongText } from "./LongText.tsx";
import { maxSource, type Node, parse } from "./parse.ts";
import { clean, safeLink } from "./text.ts";
import "./markdown.css";

/** Draws Markdown that may still be growing. No part of it is ever taken for HTML, and nothing in it is fetched. */
export const Markdown = memo(({ text }: { text: string }) => {
  const headEnd = text.length > maxSource ? text.lastIndexOf("\n", maxSource) + 1 : text.length;
  const head = clean(text.slice(0, headEnd));
  const [parsed, setParsed] = useState(() => parse(head));
  if (parsed.source !== head) setParsed(parse(head, parsed));
  const rest = parsed.source.slice(parsed.end) + text.slice(headEnd);
  return (
    <div className="markdown">
      {parsed.blocks.map((node, i) => (
        <Block key={i} node={node} />
      ))}
      {rest && (
        <div className="plain-text">
          <LongText text={rest} />
        </div>
      )}
    </div>
  );
});

const Block = memo(({ node }: { node: Node }) => draw(node));

const plainTags = new Set(["p", "blockquote", "ul", "thead", "tbody", "tr", "em", "strong", "s"]);

function drawAll(nodes: Node[]): ReactNode {
  return nodes.map((node, i) => <Fragment key={i}>{draw(node)}</Fragment>);
}

function draw({ token, children }: Node): ReactNode {
  switch (token.type) {
    case "text":
      return <LongText text={token.content} />;
    case "softbreak":
    case "hardbreak":
      return <br />;
    case "hr":
      return <hr />;
    case "code_inline":
      return <code>{token.content}</code>;
    case "fence":
    case "code_block":
      return (
        <CodeBlock code={token.content.replace(/\n$/, "")} language={/[\w+#-]{1,30}/.exec(token.info)?.[0] ?? ""} />
      );
    case "heading_open":
      // The page's own headings come first.
      return createElement(`h${Math.min(Number(token.tag[1]) + 1, 6)}`, null, drawAll(children));
    case "ordered_list_open":
      return <ol start={Number(token.attrGet("start") ?? 1)}>{drawAll(children)}</ol>;
    case "list_item_open":
      return drawListItem(children, token.meta?.done);
    case "table_open":
      return (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and a keyboard must be able to
        <div className="table" tabIndex={0}>
          <table>{drawAll(children)}</table>
        </div>
      );
    case "th_open":
    case "td_open":
      return createElement(token.tag, { "data-align": token.attrGet("style") }, drawAll(children));
    case "link_open":
      return drawLink(String(token.attrGet("href")), drawAll(children));
    case "image":
      return (
        <span className="image-link">
          <Image role="img" aria-label="Image, not loaded" />
          {drawLink(String(token.attrGet("src")), clean(token.content) || "image")}
        </span>
      );
    default:
      return plainTags.has(token.tag) && !token.hidden
        ? createElement(token.tag, null, drawAll(children))
        : drawAll(children);
  }
}

function drawListItem(children: Node[], done: unknown) {
  if (done === undefined) return <li>{drawAll(children)}</li>;
  const Box = done ? SquareCheck : Square;
  return (
    <li className="task">
      <Box role="img" aria-label={done ? "Done" : "To do"} data-done={done} />
      {drawAll(children)}
    </li>
  );
}

function drawLink(address: string, label: ReactNode) {
  const href = safeLink(address);
  return href ? (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {label}
    </a>
  ) : (
    <span className="dead-link" title={address}>
      {label}
    </span>
  );
}
