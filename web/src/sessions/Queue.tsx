import { useQuery } from "@tanstack/react-query";
import { Clock, X } from "lucide-react";
import { useEffect } from "react";
import { reins } from "../app/api.ts";
import { focusMessage } from "../composer/focus.ts";
import { useHarnessTitle } from "../harnesses/queries.ts";
import type { Session } from "../session/useSession.ts";
import { IconButton } from "../ui/Button.tsx";
import { useSettled } from "../ui/hooks.ts";
import { toast } from "../ui/Toasts.tsx";
import type { SessionInfo } from "./queries.ts";
import { queueKey } from "./useTarget.ts";

/** The prompts that wait for their turn. */
export function Queue({
  session: { id, running, runsSeen, log },
  state,
}: {
  session: Session;
  state: SessionInfo["state"];
}) {
  const titleOf = useHarnessTitle();
  const { data, refetch } = useQuery({
    queryKey: queueKey(id),
    queryFn: async ({ signal }) => (await reins.get("/v1/sessions/{id}/queue", { path: { id }, signal })).items,
    // Queueing logs nothing, so what another face has queued is found only by asking.
    refetchInterval: state !== "idle" && 3000,
  });
  useEffect(() => {
    if (runsSeen > 0) void refetch();
  }, [runsSeen, refetch]);

  // A prompt that starts at once passes through the queue too, and should not flash by.
  const settled = useSettled(data, 400);
  const queued = data
    ?.filter((run) => !log.turns.findLast((turn) => turn.run === run.id))
    .filter((run) => running || settled?.some((other) => other.id === run.id));
  if (!queued?.length) return null;

  async function remove(run: string) {
    await reins.post("/v1/sessions/{id}/runs/{run}/cancel", { path: { id, run } }).catch(toast);
    focusMessage();
    await refetch();
  }
  return (
    <ol className="queue" aria-label="Queued prompts">
      {queued.map((run) => (
        <li key={run.id}>
          <Clock />
          <span className="truncate">{run.prompt.slice(0, 300) || "No text"}</span>
          <small>{running && run.harness !== running.harness ? `Queued for ${titleOf(run.harness)}` : "Queued"}</small>
          <IconButton icon={X} size="small" label="Remove from the queue" onClick={() => remove(run.id)} />
        </li>
      ))}
    </ol>
  );
}
