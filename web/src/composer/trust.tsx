import { useQuery } from "@tanstack/react-query";
import type { Schemas } from "#client";
import { currentNode, queries, reins, useNode } from "../app/api.ts";
import { FormDialog, openDialog } from "../ui/dialogs.tsx";

export function useTrust(dir: string, enabled = true) {
  const query = { dir, node: useNode() };
  return useQuery({ queryKey: ["trust", query], queryFn: () => reins.get("/v1/trust", { query }), enabled }).data;
}

/** Asks whether to turn a project's trust round. */
export function askTrust({ project, trusted }: Schemas["Trust"], then?: () => void) {
  async function submit() {
    const call = { query: { dir: project, node: currentNode() } };
    await (trusted ? reins.delete("/v1/trust", call) : reins.put("/v1/trust", call));
    await queries.invalidateQueries({ queryKey: ["trust"] });
    then?.();
  }
  const where = <code>{project}</code>;
  openDialog(
    trusted ? (
      <FormDialog
        title="Stop trusting this project?"
        description={
          <>The hooks, plugins and MCP commands in {where} go off, and what you always allowed there is forgotten.</>
        }
        action="Stop trusting"
        submit={submit}
      />
    ) : (
      <FormDialog
        title="Trust this project?"
        description={
          <>
            From the next prompt on, the hooks, plugins, MCP commands and flows' commands in {where} run as you, without
            asking. Trust only code that you know.
          </>
        }
        action="Trust"
        submit={submit}
      />
    ),
  );
}
