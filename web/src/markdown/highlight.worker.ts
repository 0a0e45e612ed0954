import { common, createLowlight } from "lowlight";
import type { Job, Line } from "./highlight.ts";

const lowlight = createLowlight(common);
lowlight.registerAlias({ bash: ["zsh"], json: ["jsonl", "json5"], xml: ["vue", "svelte"], makefile: ["mk"] });

type Tree = ReturnType<typeof lowlight.highlight>["children"];

function highlight({ code, language }: Job): Line[] | null {
  if (!lowlight.registered(language)) return null;
  const lines: Line[] = [[]];
  const walk = (nodes: Tree, scope: string) => {
    for (const node of nodes) {
      if (node.type === "element") {
        const [name] = node.properties.className as string[];
        walk(node.children, name?.startsWith("hljs-") ? name.slice("hljs-".length) : "");
      } else if (node.type === "text") {
        for (const [i, text] of node.value.split("\n").entries()) {
          if (i > 0) lines.push([]);
          if (text) lines.at(-1)?.push({ text, scope });
        }
      }
    }
  };
  walk(lowlight.highlight(language, code).children, "");
  return lines;
}

self.onmessage = ({ data }: MessageEvent<Job>) => self.postMessage(highlight(data));
