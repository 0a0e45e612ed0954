import { Copy, Ellipsis, GitFork, Pencil, Trash2 } from "lucide-react";
import { useState } from "react";
import type { Body } from "#client";
import { hasCode, reins } from "../app/api.ts";
import { navigate, sessionOf, sessionPath } from "../app/router.tsx";
import { dropDraft } from "../composer/draft.ts";
import { Button } from "../ui/Button.tsx";
import { ForceDialog, FormDialog, openDialog, TextDialog } from "../ui/dialogs.tsx";
import { Menu, MenuItem, MenuSeparator } from "../ui/Menu.tsx";
import { toast } from "../ui/Toasts.tsx";
import { noteDeleted, noteSession, type SessionInfo, titleOf } from "./queries.ts";

const explainName = (name: string) => (error: unknown) => {
  throw hasCode(error, "name_taken") ? new Error(`Another session is called “${name}”. Choose another name.`) : error;
};

export async function rename({ id }: SessionInfo, name: string) {
  noteSession(await reins.patch("/v1/sessions/{id}", { path: { id }, body: { name } }).catch(explainName(name)));
}

export function askName(session: SessionInfo) {
  openDialog(
    <TextDialog
      title="Rename session"
      description="The name also works in the terminal. Without one, the first prompt is the title."
      label="Name"
      action="Rename"
      initial={session.name}
      placeholder={session.title}
      submit={(name) => rename(session, name)}
    />,
  );
}

export async function fork({ id }: SessionInfo, body: Body<"post", "/v1/sessions/{id}/fork"> = {}) {
  const copy = await reins.post("/v1/sessions/{id}/fork", { path: { id }, body }).catch(explainName(body.name ?? ""));
  noteSession(copy);
  navigate(sessionPath(copy.id));
}

export const askFork = (session: SessionInfo, run: string) => openDialog(<ForkDialog session={session} run={run} />);

function ForkDialog({ session, run }: { session: SessionInfo; run: string }) {
  const [worktree, setWorktree] = useState(!!session.worktree);
  return (
    <FormDialog
      title="Fork from this turn"
      description="A new session begins with the conversation up to here. This one stays as it is."
      action="Fork"
      submit={() => fork(session, { run, worktree })}
    >
      <label className="tick">
        <input
          type="checkbox"
          checked={worktree}
          disabled={!!session.worktree}
          onChange={(event) => setWorktree(event.target.checked)}
        />
        In a worktree, with the files as they were then
      </label>
    </FormDialog>
  );
}

function confirmDelete(session: SessionInfo) {
  const { id } = session;
  async function remove(force: boolean) {
    await reins.delete("/v1/sessions/{id}", { path: { id }, query: { force } });
    if (sessionOf(location.pathname) === id) navigate("/", { replace: true });
    noteDeleted(id);
    dropDraft(id);
  }
  const description = session.worktree
    ? `“${titleOf(session)}”, its log and its worktree go for good.`
    : `“${titleOf(session)}” and its log go for good. The files that it changed stay as they are.`;
  openDialog(
    <ForceDialog
      title="Delete this session?"
      description={description}
      action="Delete"
      danger
      refusal="unmerged"
      anyway="Throw the unmerged work away"
      submit={remove}
    />,
  );
}

export function SessionMenu({ session, label, size }: { session: SessionInfo; label: string; size?: "small" }) {
  const busy = session.state !== "idle";
  const trigger = (
    <Button variant="ghost" size={size} data-icon aria-label={label}>
      <Ellipsis />
    </Button>
  );
  const copyId = async () => navigator.clipboard.writeText(session.id);
  return (
    <Menu trigger={trigger} align={size ? "start" : "end"}>
      <MenuItem icon={Pencil} label="Rename" onClick={() => askName(session)} />
      <MenuItem
        icon={GitFork}
        label="Fork"
        detail={busy ? "Without the run under way" : undefined}
        onClick={() => fork(session).catch(toast)}
      />
      <MenuItem
        icon={Copy}
        label="Copy ID"
        onClick={() => copyId().catch(() => toast(`The browser refused to copy. The ID is \`${session.id}\``))}
      />
      <MenuSeparator />
      <MenuItem
        icon={Trash2}
        label="Delete"
        detail={busy ? "Stop its run first" : undefined}
        disabled={busy}
        danger={!busy || undefined}
        onClick={() => confirmDelete(session)}
      />
    </Menu>
  );
}
