import {
  BookOpen,
  Bot,
  FilePen,
  FileText,
  Globe,
  History,
  type LucideIcon,
  Search,
  SquareTerminal,
  Wrench,
} from "lucide-react";
import type { Tool } from "../session/model.ts";
import { relative } from "./format.ts";

export interface Description {
  icon: LucideIcon;
  verb: string;
  object: string;
  /** Set if the object is a command, a path or an address. */
  literal?: boolean;
}

/** The hub's tools, each with the arguments that are worth showing. */
const hubTools = new Map<string, [LucideIcon, string, ...string[]]>([
  ["tool_find", [Search, "Find tools", "query"]],
  ["skill_find", [Search, "Find skills", "query"]],
  ["skill_load", [BookOpen, "Load skill", "name", "file"]],
  ["history_search", [History, "Search history", "query"]],
  ["history_read", [History, "Read turn", "turn"]],
  ["agent_start", [Bot, "Delegate", "prompt"]],
  ["agent_message", [Bot, "Tell", "name", "message"]],
  ["agent_wait", [Bot, "Wait for subagents"]],
  ["agent_cancel", [Bot, "Stop subagent", "name"]],
]);

const shownByOtherEvents = new Set(["ask_user", "plan_propose", "plan_update", "tool_wait", "artifact_add"]);

/** A call that edits, runs or fetches is not the hub's, whatever it is named. */
const mayBeHubs = (tool: Tool) => tool.kind === "other" || tool.kind === "read";

/** Reports whether other events show all that a call does. */
export const isPlumbing = (tool: Tool) => mayBeHubs(tool) && shownByOtherEvents.has(tool.name);

/** Returns those of a call's arguments that it has, as one text. */
export function argumentsOf({ input }: Tool, ...names: string[]): string {
  const values = names.map((name) => (input as Record<string, unknown> | null | undefined)?.[name]);
  return values.filter((value) => typeof value === "string" || typeof value === "number").join(": ");
}

export function describe(tool: Tool, dir: string): Description {
  const hub = mayBeHubs(tool) && hubTools.get(tool.name);
  if (hub) {
    const [icon, verb, ...names] = hub;
    return { icon, verb, object: argumentsOf(tool, ...names) };
  }
  const paths = (tool.paths ?? []).map((path) => relative(path, dir)).join(", ");
  const pattern = tool.kind === "read" && argumentsOf(tool, "pattern", "query");
  if (tool.command) return { icon: SquareTerminal, verb: "Run", object: tool.command, literal: true };
  if (tool.url) return { icon: Globe, verb: "Fetch", object: tool.url, literal: true };
  if (pattern) return { icon: Search, verb: "Search", object: pattern, literal: true };
  if (paths && tool.kind === "edit") return { icon: FilePen, verb: "Edit", object: paths, literal: true };
  if (paths && tool.kind === "read") return { icon: FileText, verb: "Read", object: paths, literal: true };
  const icon = tool.kind === "fetch" ? Globe : Wrench;
  if (tool.title && tool.title !== tool.name) return { icon, verb: tool.name || "Call", object: tool.title };
  return { icon, verb: tool.name || "Call", object: inputOf(tool, 0), literal: true };
}

/** Returns a call's input as JSON, or "" if it has none. */
export function inputOf({ input }: Tool, indent = 2): string {
  const json = typeof input === "string" ? input : (JSON.stringify(input, null, indent) ?? "");
  return json === "{}" || json === "null" ? "" : json;
}
