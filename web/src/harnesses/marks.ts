import { Check, CircleDashed, Dot, Minus, TriangleAlert, X } from "lucide-react";
import type { Entry } from "./queries.ts";

export const marks = {
  supported: { label: "Supported", icon: Check, tone: "success" },
  degraded: { label: "Degraded", icon: TriangleAlert, tone: "warning" },
  pending: { label: "Evidence pending", icon: CircleDashed, tone: "neutral" },
  violated: { label: "Failed a probe", icon: X, tone: "danger" },
  unsupported: { label: "Unsupported", icon: Minus, tone: "neutral" },
  not_applicable: { label: "Not applicable", icon: Dot, tone: "neutral" },
} as const;

export function markOf({ status, reason, evidence }: Entry): keyof typeof marks {
  if (evidence?.violation) return "violated";
  return status === "degraded" && (!evidence || reason === "evidence pending") ? "pending" : status;
}

const spelled: Record<string, string> = {
  auth_status: "Login status",
  mcp: "MCP",
  permission_ask: "Ask first",
  permission_auto: "Auto",
  permission_no_shell: "No shell",
  permission_readonly: "Read-only",
};

export const nameOf = (id: string) => spelled[id] ?? id.charAt(0).toUpperCase() + id.slice(1).replaceAll("_", " ");
