import { ArrowUp, ListPlus, Square } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { lack, useFeatures, useHarnessTitle } from "../harnesses/queries.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { Callout } from "../ui/Callout.tsx";
import { useCell } from "../ui/cell.ts";
import { usePhone } from "../ui/hooks.ts";
import { Unavailable } from "../ui/Popover.tsx";
import { Prose, sentence } from "../ui/Prose.tsx";
import { Spinner } from "../ui/Spinner.tsx";
import { Dismiss } from "../ui/Toasts.tsx";
import { admit, checkLength, upload } from "./attachments.ts";
import { ownCommands, runCommand } from "./commands.tsx";
import { type Draft, draftOf, without } from "./draft.ts";
import { AttachButton, DropZone, FileList } from "./Files.tsx";
import { focusMessage } from "./focus.ts";
import { LimitsPicker } from "./Limits.tsx";
import { MessageBox } from "./MessageBox.tsx";
import { ModelPickers, RightsPickers } from "./Pickers.tsx";
import { RolePicker } from "./RolePicker.tsx";
import { type AllSettings, useSettings } from "./settings.ts";
import { commandIn } from "./syntax.ts";
import type { Target } from "./target.ts";
import "./composer.css";

/** Its children go above the box, and the meter below. */
export function Composer({ target, meter, children }: { target: Target; meter?: ReactNode; children?: ReactNode }) {
  const store = draftOf(target.draft);
  const draft = useCell(store);
  const settings: AllSettings = useSettings(target);
  const commands = ownCommands(target, settings);
  const whyNotSteer = useSteering(target);
  const noImages = lack(useFeatures(settings.harness.value)("image_input"));
  const [error, setError] = useState<unknown>();
  const [sending, setSending] = useState(false);
  const attempt = useRef<{ draft: Draft; key: string }>(undefined);

  const typed = commandIn(draft.text);
  const named = typed?.argument !== undefined && Object.hasOwn(settings, typed.name) ? typed.name : undefined;
  // biome-ignore lint/correctness/useExhaustiveDependencies: once for each command that is typed
  useEffect(() => void (named && settings[named as keyof AllSettings].load?.()), [named]);

  function edit(change: Partial<Draft>) {
    store.set({ ...store.get(), ...change });
    setError(undefined);
    target.engage();
  }

  function addFiles(offered: File[]) {
    const { files, refusal } = admit(store.get().files, offered);
    edit({ files });
    setError(refusal);
    focusMessage();
  }

  /** The draft stays in the box until the server has it, so that a failure loses nothing. */
  async function deliver(whole: Draft, queue: boolean) {
    const sent = (part = whole) => store.set(without(store.get(), part));
    const { name, argument } = commandIn(whole.text) ?? {};
    const command = commands.find((own) => own.name === name);
    if (command) return runCommand(command, argument).then(() => sent({ ...whole, files: [] }));

    const prompt = whole.text.trimEnd();
    checkLength(prompt);
    if (target.run && !queue && !whyNotSteer(whole)) return target.run.steer(prompt).then(() => sent());
    if (attempt.current?.draft !== whole)
      attempt.current = { draft: whole, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
    const { key } = attempt.current;
    await target.send({ prompt, attachments: await Promise.all(whole.files.map(upload)), key }, () => sent());
  }

  function submit(queue: boolean) {
    if (sending || isEmpty(store.get())) return;
    setSending(true);
    setError(undefined);
    void deliver(store.get(), queue)
      .catch(setError)
      .finally(() => setSending(false));
  }

  function stop() {
    target.run?.stop().catch(setError);
  }

  /** A button that is about to go hands the keyboard back to the box. */
  const thenFocus = (act: () => void) => () => {
    act();
    focusMessage();
  };
  const empty = isEmpty(draft);
  const refusal = whyNotSteer(draft);
  const invitation = `Message ${settings.harness.value ? settings.harness.shown : "the agent"}`;
  const idle = usePhone() ? invitation : `${invitation}. Type / for commands, @ for files`;
  return (
    <section className="composer" aria-label="Composer">
      {error !== undefined && (
        <Callout tone="danger" actions={<Dismiss onClick={thenFocus(() => setError(undefined))} />}>
          <Prose text={sentence(error)} />
        </Callout>
      )}
      {noImages && draft.files.some((file) => file.type.startsWith("image/")) && (
        <Callout tone="warning">{noImages} An image goes as the path of a file instead.</Callout>
      )}
      {children}
      <div className="composer-box">
        <FileList
          files={draft.files}
          onRemove={(file) => thenFocus(() => edit({ files: draft.files.filter((other) => other !== file) }))()}
        />
        <MessageBox
          text={draft.text}
          placeholder={target.run ? `${refusal ? "Queue" : "Steer this run, or queue"} the next prompt` : idle}
          target={target}
          commands={commands}
          onChange={(text) => edit({ text })}
          onFiles={addFiles}
          onSubmit={submit}
          onStop={stop}
        />
        <div className="composer-bar">
          <div className="composer-pickers">
            <AttachButton onAdd={addFiles} />
            <RolePicker target={target} />
            <ModelPickers settings={settings} target={target} />
          </div>
          <div className="composer-actions">
            {target.run && !empty && (
              <>
                <Button
                  size="small"
                  variant={refusal ? "primary" : "secondary"}
                  disabled={sending}
                  onClick={thenFocus(() => submit(true))}
                >
                  <ListPlus />
                  Queue
                </Button>
                {refusal ? (
                  <Unavailable reason={refusal}>
                    <Button size="small">Steer</Button>
                  </Unavailable>
                ) : (
                  <Button size="small" variant="primary" disabled={sending} onClick={thenFocus(() => submit(false))}>
                    <ArrowUp />
                    Steer
                  </Button>
                )}
              </>
            )}
            {target.run ? (
              <IconButton icon={Square} label="Stop" className="composer-stop" onClick={thenFocus(stop)} />
            ) : (
              <Button
                variant="primary"
                data-icon
                aria-label="Send"
                disabled={empty || sending}
                onClick={thenFocus(() => submit(false))}
              >
                {sending ? <Spinner /> : <ArrowUp />}
              </Button>
            )}
          </div>
        </div>
      </div>
      <div className="composer-foot">
        <RightsPickers settings={settings} target={target} />
        <LimitsPicker target={target} />
        {meter}
      </div>
      <DropZone onAdd={addFiles} />
    </section>
  );
}

const isEmpty = ({ text, files }: Draft) => text.trim() === "" && files.length === 0;

/** Returns a way to tell why a draft cannot join the run under way. */
function useSteering({ run, settings }: Target): (draft: Draft) => string | undefined {
  const titleOf = useHarnessTitle();
  const steer = useFeatures(run?.harness ?? "")("steer");
  return ({ text, files }) => {
    if (!run) return undefined;
    if (settings.harness !== run.harness)
      return `This run is ${titleOf(run.harness)}'s, and you have chosen another harness.`;
    if (run.outdated) return "You have changed the settings since this run began.";
    if (steer?.reach === "stand_in") return `${titleOf(run.harness)} takes no message in the middle of a run.`;
    if (files.length > 0) return "Attachments cannot join a run that is under way.";
    if (commandIn(text)) return "A command cannot join a run that is under way.";
    return lack(steer);
  };
}
