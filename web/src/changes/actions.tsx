import { queries, reins } from "../app/api.ts";
import { noteSession, type SessionInfo } from "../sessions/queries.ts";
import { ForceDialog, openDialog } from "../ui/dialogs.tsx";

export const changesKey = (id: string) => ["changes", id];

async function refresh(id: string) {
  noteSession(await reins.get("/v1/sessions/{id}", { path: { id } }));
  await queries.invalidateQueries({ queryKey: changesKey(id) });
}

/** Takes back a run and all after it, or else the latest change, which may be an undo. */
export function confirmUndo(id: string, run?: string) {
  const what = run ? "this run and any after it" : "the latest run or undo that changed them";
  openDialog(
    <ForceDialog
      title={run ? "Undo from this run on?" : "Undo the latest change?"}
      description={`The files go back to how they were before ${what}. The conversation stays, and this can be undone too.`}
      action="Undo"
      refusal="conflict"
      anyway="Overwrite those changes too"
      submit={async (force) => {
        await reins.post("/v1/sessions/{id}/undo", { path: { id }, body: { run, force } });
        await refresh(id);
      }}
    />,
  );
}

export async function merge({ id }: SessionInfo) {
  const brought = await reins.post("/v1/sessions/{id}/worktree/merge", { path: { id } });
  await refresh(id);
  return brought;
}

export function confirmDiscard({ id }: SessionInfo) {
  openDialog(
    <ForceDialog
      title="Discard this worktree?"
      description="Its folder and its branch go for good. The conversation stays."
      action="Discard"
      danger
      refusal="unmerged"
      anyway="Throw the unmerged work away"
      submit={async (force) => {
        await reins.delete("/v1/sessions/{id}/worktree", { path: { id }, query: { force } });
        await refresh(id);
      }}
    />,
  );
}
