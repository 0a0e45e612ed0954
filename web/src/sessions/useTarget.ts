import { useRef, useState } from "react";
import { queries, reins } from "../app/api.ts";
import type { Message, Target } from "../composer/target.ts";
import type { Session } from "../session/useSession.ts";
import { toast } from "../ui/Toasts.tsx";
import { askName, fork, rename } from "./actions.tsx";
import { noteSession, type SessionInfo, type Settings } from "./queries.ts";

export const queueKey = (id: string) => ["sessions", "queue", id];

/** Returns what the composer needs to talk to a session. */
export function useTarget(info: SessionInfo, { running, prompts }: Session) {
  const path = { id: info.id };
  const [unsaved, setUnsaved] = useState<Settings[]>([]);
  const [changedDuring, setChangedDuring] = useState<string>();
  const saving = useRef<Promise<void>>(undefined);
  const engaged = useRef(false);

  // Whatever stops a harness from warming, the next prompt reports.
  const warm = () => void reins.post("/v1/sessions/{id}/warm", { path }).catch(() => {});
  const refreshQueue = () => void queries.invalidateQueries({ queryKey: queueKey(info.id) });

  function change(patch: Settings) {
    setChangedDuring(running?.id);
    setUnsaved((patches) => [...patches, patch]);
    const save = async () => noteSession(await reins.patch("/v1/sessions/{id}", { path, body: patch }));
    const mine = (saving.current ?? Promise.resolve()).then(save);
    saving.current = mine;
    void mine
      .then(() => saving.current === mine && warm(), toast)
      .finally(() => {
        setUnsaved((patches) => patches.filter((other) => other !== patch));
        if (saving.current === mine) saving.current = undefined;
      });
  }

  async function submit({ key, ...body }: Partial<Message> & { prompt: string }) {
    await saving.current; // a prompt runs by the settings that were on show, or not at all
    await reins.submit(info.id, body, { key });
    refreshQueue();
  }

  async function compact() {
    await saving.current;
    await reins.post("/v1/sessions/{id}/compact", { path });
    refreshQueue();
  }

  const target: Target = {
    draft: info.id,
    session: info.id,
    dir: info.dir,
    settings: unsaved.reduce(overlay, info.settings),
    prompts,
    change,
    engage() {
      if (!engaged.current && !running) warm();
      engaged.current = true;
    },
    send: (message, sent) => submit(message).then(sent),
    run: running && {
      harness: running.harness,
      outdated: changedDuring === running.id,
      stop: () => reins.post("/v1/sessions/{id}/runs/{run}/cancel", { path: { ...path, run: running.id } }),
      async steer(text) {
        await reins.post("/v1/sessions/{id}/runs/{run}/steer", { path: { ...path, run: running.id }, body: { text } });
        refreshQueue();
      },
    },
    commands: [
      { name: "compact", description: "Shorten what the harness remembers", run: compact },
      {
        name: "fork",
        hint: "[name]",
        description: "Go on in a copy of this session",
        run: (name) => fork(info, { name }),
      },
      {
        name: "rename",
        hint: "[name]",
        description: "Name this session",
        run: (name) => (name ? rename(info, name) : askName(info)),
      },
    ],
  };
  return { target, compact: () => compact().catch(toast), retry: (prompt: string) => submit({ prompt }).catch(toast) };
}

/** A model never goes with the session to another harness, and an expert and a team replace each other. */
export function overlay(settings: Settings, patch: Settings): Settings {
  const switched = patch.harness !== undefined && patch.harness !== settings.harness;
  const appointed = patch.expert ?? patch.team;
  return {
    ...settings,
    ...(switched && { model: "", effort: "" }),
    ...(appointed && { expert: undefined, team: undefined }),
    ...patch,
  };
}
