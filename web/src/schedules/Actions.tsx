import { useMutation } from "@tanstack/react-query";
import { CalendarCheck, Pause, Play, Trash2 } from "lucide-react";
import { reins } from "../app/api.ts";
import { navigate } from "../app/router.tsx";
import { IconButton } from "../ui/Button.tsx";
import { FormDialog, openDialog } from "../ui/dialogs.tsx";
import { toast } from "../ui/Toasts.tsx";
import { refreshSchedules, type Schedule } from "./queries.ts";

export function Actions({ schedule: { id, name, paused, next } }: { schedule: Schedule }) {
  const path = { id };
  const { mutate, isPending } = useMutation({
    mutationFn: (send: () => Promise<unknown>) => send(),
    onError: toast,
    onSettled: () => refreshSchedules(),
  });
  const act = (send: () => Promise<unknown>) => () => isPending || mutate(send);
  const toggle = () => reins.post(paused ? "/v1/schedules/{id}/resume" : "/v1/schedules/{id}/pause", { path });
  const removal = (
    <FormDialog
      title={`Remove ${name}?`}
      description="It will not fire again. The sessions that it has started stay."
      action="Remove"
      danger
      submit={async () => {
        await reins.delete("/v1/schedules/{id}", { path });
        navigate("/schedules");
        await refreshSchedules("list");
      }}
    />
  );
  return (
    <div className="schedule-actions">
      <IconButton
        icon={Play}
        label={`Run ${name} now`}
        onClick={act(() => reins.post("/v1/schedules/{id}/run", { path }))}
      />
      <IconButton
        icon={paused ? CalendarCheck : Pause}
        label={`${paused ? "Resume" : "Pause"} ${name}`}
        disabled={!next}
        onClick={act(toggle)}
      />
      <IconButton icon={Trash2} label={`Remove ${name}`} onClick={() => openDialog(removal)} />
    </div>
  );
}
