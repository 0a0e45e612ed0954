/// <reference types="node" />
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

const css = readFileSync(new URL("tokens.css", import.meta.url), "utf8");
const colours = new Map(
  Array.from(css.matchAll(/--([\w-]+): light-dark\(#(\w{6}), #(\w{6})\)/g), ([, name, ...both]) => [name, both]),
);

/** As WCAG 2 defines it. */
function luminance(hex = ""): number {
  return [0.2126, 0.7152, 0.0722].reduce((total, weight, at) => {
    const channel = Number.parseInt(hex.slice(2 * at, 2 * at + 2), 16) / 255;
    return total + weight * (channel <= 0.04045 ? channel / 12.92 : ((channel + 0.055) / 1.055) ** 2.4);
  }, 0);
}

const tones = ["accent", "success", "warning", "danger", "info"];
const texts = ["text", "text-muted", "text-faint"];
const grounds = ["bg", "bg-sunken", "bg-raised", "bg-hover", "bg-active"];
const pairs = [
  ...[...texts, ...tones].flatMap((text) => grounds.map((ground) => [text, ground])),
  ...tones.flatMap((tone) => [tone, ...texts].map((text) => [text, `${tone}-soft`])),
  ...["accent", "accent-hover", "danger"].map((ground) => ["on-accent", ground]),
];

test.each(["light", "dark"])("text has AA contrast in the %s theme", (theme) => {
  const weak = pairs.filter((pair) => {
    const both = pair.map((name) => luminance(colours.get(name)?.[theme === "light" ? 0 : 1]) + 0.05);
    return !(Math.max(...both) / Math.min(...both) >= 4.5);
  });
  expect(weak).toEqual([]);
});
