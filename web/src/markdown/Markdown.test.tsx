import { renderToStaticMarkup } from "react-dom/server";
import { expect, test, vi } from "vitest";
import { dice } from "../session/testlog.ts";
import { Markdown } from "./Markdown.tsx";
import { type Node, parse } from "./parse.ts";
import { clean, cleanOutput, reveal } from "./text.ts";

vi.setConfig({ testTimeout: 60_000 });

const html = (text: string) => renderToStaticMarkup(<Markdown text={text} />);
const tagsOf = (text: string) => Array.from(html(text).matchAll(/<(\w+)/g), ([, tag = ""]) => tag);

test.each([
  ["| a | b |\n|---|--:|\n| 1 | 2 |", '<td data-align="text-align:right">2</td>'],
  ["- [x] done\n- [ ] not", 'aria-label="To do"'],
  ["```go\nunfinished", "<code>unfinished</code>"],
  ["3. three", '<ol start="3"><li>three</li></ol>'],
  ["~~a~~ &copy; \\*", "<s>a</s> © *"],
  ["see https://example.com/a.", '<a href="https://example.com/a"'],
  ["[me](mailto:a@example.com)", '<a href="mailto:a@example.com"'],
])("%j is drawn", (text, want) => expect(html(text)).toContain(want));

test.each([
  "<script>alert(1)</script>",
  "<img src=x onerror=alert(1)>",
  "[a](javascript:alert(1))",
  "[a](JaVa&#x53;cript:alert(1))",
  "[a](<java\tscript:alert(1)>)",
  "<javascript:alert(1)>",
  "[a][r]\n\n[r]: data:text/html,x",
  "[a](file:///etc/passwd) [b](/v1/logout) [c](//example.com) [d](http:/v1) main.py",
])("%j is text", (text) => expect(tagsOf(text).filter((tag) => !["div", "p", "span"].includes(tag))).toEqual([]));

test("an image is a link, and is not loaded", () => {
  const text = "![secret](https://example.com/leak.png) ![](data:image/png;base64,AAAA)";
  expect(tagsOf(text)).not.toContain("img");
  expect(html(text).match(/href="[^"]*"/g)).toEqual(['href="https://example.com/leak.png"']);
});

test("characters that act are dropped or spelled out", () => {
  expect(clean("\x1b[31mred\x1b[0m\x1b]52;c;ZXZpbA==\x07 \x00\x9b\u202e 👩‍💻\r\n")).toBe(
    "red <U+0000><U+009B><U+202E> 👩‍💻\n",
  );
  expect(html("&#x202e;")).toContain("U+202E");
  expect(cleanOutput("10%\r99%\r\x1b[K\ndone\r\n")).toBe("99%\ndone\n");
});

test("nothing is dropped from text that is judged", () => {
  expect(reveal("a\x1b[8m b\r\u200b\u00a0\u3164\u{e0041}\té\n")).toBe(
    "a<U+001B>[8m b<U+000D><U+200B><U+00A0><U+3164><U+E0041>\té\n",
  );
});

const shape = ({ token, children }: Node): unknown => [
  token.type,
  token.content,
  token.hidden,
  token.attrs,
  children.map(shape),
];

test("text that streams ends up as if it had come whole", () => {
  const lines = "text||||# h|- a|  - b|1. c|2. d|    e|```|> q|===|---|a \\| b|-\\|-|[r]|*x|- [ ] t".split(/(?<!\\)\|/);
  for (let seed = 1; seed <= 100; seed++) {
    const roll = dice(seed);
    const chosen = Array.from({ length: 25 }, () => lines[roll(lines.length)]?.replace("\\", ""));
    if (roll(5) === 0) chosen.splice(roll(25), 0, "", "[r]: https://example.com", "");
    const text = chosen.join("\n");
    let parsed = parse("");
    for (let end = 0; end < text.length; end += 1 + roll(4)) parsed = parse(text.slice(0, end), parsed);
    expect(parse(text, parsed).blocks.map(shape), `seed ${seed}`).toEqual(parse(text).blocks.map(shape));
  }
});

test("blocks that are finished are not parsed again", () => {
  const before = parse("one\n\ntwo\n\nthree");
  expect(parse("one\n\ntwo\n\nthree and more", before).blocks[0]).toBe(before.blocks[0]);
});

test.each([
  ["quotes", "> ".repeat(50_000)],
  ["nested lists", "- ".repeat(500)],
  ["brackets", "[".repeat(19_000)],
  ["emphasis", `${"*a ".repeat(3000)}${"b* ".repeat(3000)}`],
  ["list items", "- a\n".repeat(45_000)],
  ["paragraphs", "a\n\n".repeat(100_000)],
  ["cells", `${"a|".repeat(300)}\n${"-|".repeat(300)}\n${"x\n".repeat(300)}`],
  ["one line", "https://a.b/".repeat(200_000)],
])("a flood of %s makes few elements, and loses no end", (_, flood) => {
  const drawn = html(`${flood}END`);
  expect(drawn.split("<").length).toBeLessThan(40_000);
  expect(drawn.includes("END")).toBe(true);
});
