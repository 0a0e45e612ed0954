import { useState } from "react";
import { useNotifications } from "../app/attention.ts";
import type { Target } from "../composer/target.ts";
import { askTrust, useTrust } from "../composer/trust.tsx";
import type { Session } from "../session/useSession.ts";
import { Button } from "../ui/Button.tsx";
import { Callout } from "../ui/Callout.tsx";
import { usePhone } from "../ui/hooks.ts";
import { Dismiss } from "../ui/Toasts.tsx";

/** Offers the switch that the last run asked for, which its message names only as a flag or a command. */
export function Offers({ session, target }: { session: Session; target: Target }) {
  const [dismissed, setDismissed] = useState<string>();
  const notifications = useNotifications();
  const phone = usePhone();
  const turn = session.log.turns.findLast(({ run }) => run);
  const refusal = turn?.ending?.type === "run.failed" ? turn.ending.data.message : "";
  const notices = turn?.items.flatMap((item) => (item.kind === "notice" ? item.notice.text : [])) ?? [];
  const wantsTrust = [refusal, ...notices].some((text) => text.includes("reins trust"));
  const trust = useTrust(target.dir, wantsTrust);

  const offer = (text: string, action: string, act: () => void, dismiss = () => setDismissed(turn?.run)) => (
    <Callout
      tone="neutral"
      actions={
        <>
          <Button size="small" onClick={act}>
            {action}
          </Button>
          <Dismiss onClick={dismiss} />
        </>
      }
    >
      {text}
    </Callout>
  );
  if (turn?.run === dismissed) return null;
  if (refusal.includes("--best-effort") && !target.settings.best_effort) {
    const text = "You can run anyway, but the harness may then do what the permission forbids.";
    return offer(text, "Allow best effort", () => target.change({ best_effort: true }));
  }
  if (wantsTrust && trust?.trusted === false) {
    return offer("This project's own hooks, plugins and MCP commands are off.", "Trust this project", () =>
      askTrust(trust),
    );
  }
  if (session.requests.length > 0 && notifications.undecided && !phone) {
    const text = "Reins can tell you when a request waits and you are elsewhere.";
    return offer(
      text,
      "Turn on notifications",
      () => notifications.set(true),
      () => notifications.set(false),
    );
  }
  return null;
}
