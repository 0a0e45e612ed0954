import { useMutation } from "@tanstack/react-query";
import { Square, Trash2 } from "lucide-react";
import { useState } from "react";
import { hasCode, reins } from "../app/api.ts";
import { navigate } from "../app/router.tsx";
import { folderName } from "../sessions/projects.ts";
import { count } from "../transcript/format.ts";
import { Button } from "../ui/Button.tsx";
import { FormDialog, openDialog } from "../ui/dialogs.tsx";
import { toast } from "../ui/Toasts.tsx";
import { type Attempt, type Comparison, forgetComparison, hasChanges, isRunning, noteComparison } from "./queries.ts";

export function Actions({ comparison }: { comparison: Comparison }) {
  const stop = useMutation({
    mutationFn: () => reins.post("/v1/comparisons/{id}/cancel", { path: { id: comparison.id } }),
    onError: toast,
  });
  if (isRunning(comparison)) {
    return (
      <Button size="small" aria-disabled={stop.isSuccess} onClick={() => stop.mutate()}>
        <Square />
        {stop.isSuccess ? "Stopping" : "Stop"}
      </Button>
    );
  }
  return (
    <Button size="small" variant="ghost" onClick={() => openDialog(<DiscardDialog comparison={comparison} />)}>
      <Trash2 />
      Discard
    </Button>
  );
}

export function ApplyDialog({ comparison, attempt }: { comparison: Comparison; attempt: Attempt }) {
  const { id, dir, attempts = [] } = comparison;
  const rival = attempts.find((other) => other.applied && other.task === attempt.task && hasChanges(other));
  const caution =
    (attempt.state !== "passed" && "It did not pass.") ||
    (rival && `The work of ${rival.entrant} on this task is applied already.`);
  // Force needs a warning first: this one, or the server's.
  const [force, setForce] = useState(Boolean(caution));
  async function submit() {
    const body = { choice: String(attempt.number), force };
    try {
      noteComparison(await reins.post("/v1/comparisons/{id}/apply", { path: { id }, body }));
    } catch (error) {
      if (hasCode(error, "invalid")) setForce(true);
      throw error;
    }
  }
  return (
    <FormDialog
      title={`Apply the work of ${attempt.entrant}?`}
      description={`${caution || ""} Its changes go into ${folderName(dir)}, uncommitted.`}
      action={force ? "Apply anyway" : "Apply"}
      danger={force}
      submit={submit}
    />
  );
}

function DiscardDialog({ comparison: { id, attempts = [] } }: { comparison: Comparison }) {
  const unapplied = attempts.filter((attempt) => hasChanges(attempt) && !attempt.applied).length;
  const [force, setForce] = useState(unapplied > 0);
  async function submit() {
    try {
      await reins.delete("/v1/comparisons/{id}", { path: { id }, query: { force } });
    } catch (error) {
      if (hasCode(error, "unmerged")) setForce(true);
      throw error;
    }
    forgetComparison(id);
    navigate("/compare", { replace: true });
  }
  const loss = unapplied > 0 ? ` The work of ${count(unapplied, "attempt")} is not applied, and will be lost.` : "";
  return (
    <FormDialog
      title="Discard this comparison?"
      description={`Its results, worktrees, branches and sessions are removed.${loss}`}
      action={force ? "Discard and lose the work" : "Discard"}
      danger
      submit={submit}
    />
  );
}
