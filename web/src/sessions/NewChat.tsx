import { useEffect, useMemo, useState } from "react";
import { useNode, useServer } from "../app/api.ts";
import { Header } from "../app/Frame.tsx";
import { navigate, sessionPath } from "../app/router.tsx";
import { Composer } from "../composer/Composer.tsx";
import { draftOf, moveDraft } from "../composer/draft.ts";
import { focusMessage } from "../composer/focus.ts";
import { nobody } from "../composer/RolePicker.tsx";
import type { Target } from "../composer/target.ts";
import { useHarnesses } from "../harnesses/queries.ts";
import { NodePicker } from "../nodes/NodePicker.tsx";
import { isUp, useNodeThat } from "../nodes/queries.ts";
import { Button } from "../ui/Button.tsx";
import { cell, storedCell, useCell } from "../ui/cell.ts";
import { fromHome } from "./projects.ts";
import type { Settings } from "./queries.ts";
import { Spare } from "./spare.ts";
import { overlay } from "./useTarget.ts";
import { WorkspacePicker } from "./WorkspacePicker.tsx";
import "./session.css";

const draftId = "new";
const workspace = cell("");

// The permission is not among what is remembered: each chat starts with that of config.
const lastHarness = storedCell("harness", "");
const lastModels = storedCell<Record<string, Pick<Settings, "model" | "effort">>>("models", {});

export function newChatIn(dir: string) {
  workspace.set(dir);
  navigate("/");
}

/** A new chat starts where the person last worked. */
export const noteWorkspace = workspace.set;

function useNewSettings(dir: string) {
  const { defaults } = useServer();
  const ready = useHarnesses().data?.filter(({ state }) => state === "ready");
  const liked = [useCell(lastHarness), defaults.harness];
  const harness =
    liked.find((name) => name && (!ready || ready.some((one) => one.name === name))) ??
    ready?.find(({ anonymous }) => !anonymous)?.name ??
    "";
  const { model = "", effort = "" } = useCell(lastModels)[harness] ?? {};
  const [rest, setRest] = useState<Settings>({});
  // An expert or a team is of one workspace, and brings a harness and a model that are not remembered either.
  const [appointed, appoint] = useState<{ dir: string; role: Settings }>();
  const role = appointed?.dir === dir ? appointed.role : undefined;
  const settings = useMemo(() => ({ ...rest, harness, model, effort, ...role }), [rest, harness, model, effort, role]);

  function change(patch: Settings) {
    const named = patch.expert ?? patch.team;
    if (named) return appoint(named === nobody ? undefined : { dir, role: { model: "", effort: "", ...patch } });
    if (role && (patch.harness ?? patch.model ?? patch.effort) !== undefined) {
      return appoint({ dir, role: overlay({ harness, ...role }, patch) });
    }
    remember(patch);
  }

  function remember({ harness: next, model: nextModel, effort: nextEffort, ...more }: Settings) {
    if (next) return lastHarness.set(next);
    lastModels.set({ ...lastModels.get(), [harness]: { model: nextModel ?? model, effort: nextEffort ?? effort } });
    setRest((before) => ({ ...before, ...more }));
  }
  return { settings, change };
}

export function NewChat() {
  const server = useServer();
  const dir = useCell(workspace) || server.dir;
  const { settings, change } = useNewSettings(dir);
  const [spare] = useState(() => new Spare());
  const [engaged, setEngaged] = useState(false);
  const [warmed, setWarmed] = useState<string>();
  const [worktree, setWorktree] = useState(false);
  const node = useNode();
  useNodeThat(isUp);

  // biome-ignore lint/correctness/useExhaustiveDependencies: the spare is made on the current node
  useEffect(() => {
    // Whatever stops a harness from warming, the first prompt reports.
    // A worktree is made only with the prompt, so that it has the files as they are by then.
    if (engaged && settings.harness && !worktree) spare.warm(dir, settings).then(setWarmed, () => setWarmed(undefined));
  }, [spare, engaged, dir, settings, worktree, node]);
  useEffect(() => {
    const discard = () => spare.discard();
    addEventListener("pagehide", discard);
    return () => {
      removeEventListener("pagehide", discard);
      discard();
    };
  }, [spare]);

  const target: Target = {
    draft: draftId,
    session: warmed,
    dir,
    settings,
    engage: () => setEngaged(true),
    change(patch) {
      change(patch);
      setEngaged(true);
    },
    async send(message, sent) {
      const id = await spare.send(dir, { ...settings, harness: settings.harness || undefined }, message, worktree);
      sent();
      if (location.pathname !== "/") return;
      moveDraft(draftId, id); // what was typed meanwhile
      navigate(sessionPath(id));
    },
  };
  return (
    <>
      <Header title="New chat" />
      <div className="new-chat">
        <div className="new-chat-lead">
          <h2>
            What shall we do in <WorkspacePicker dir={dir} onChange={workspace.set} />
          </h2>
          <p className="truncate muted">{fromHome(dir, server.user_home)}</p>
          <label className="tick muted">
            <input type="checkbox" checked={worktree} onChange={(event) => setWorktree(event.target.checked)} />
            In a git worktree of its own
          </label>
          <NodePicker offers={isUp} />
        </div>
        <Composer target={target} />
        {server.scripted && <Examples />}
      </div>
    </>
  );
}

const examples = {
  "Stream an answer": "slowly This answer comes through a **real harness**, one word at a time.",
  "Approve a diff": "write hello.txt Hello from Reins",
  "Answer a question": "ask Which database should we use? | SQLite | Postgres",
  "Start a subagent": "delegate say The tests pass.",
};

function Examples() {
  const draft = draftOf(draftId);
  const { text } = useCell(draft);
  function insert(text: string) {
    draft.set({ ...draft.get(), text });
    focusMessage();
  }
  // An example must not replace the person's own words.
  const free = text === "" || Object.values(examples).includes(text);
  return (
    <div className="examples" inert={!free}>
      {Object.entries(examples).map(([label, prompt]) => (
        <Button key={label} size="small" onClick={() => insert(prompt)}>
          {label}
        </Button>
      ))}
    </div>
  );
}
