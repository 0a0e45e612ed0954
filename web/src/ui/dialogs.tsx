import { useMutation } from "@tanstack/react-query";
import { type ReactElement, type ReactNode, useState } from "react";
import { ReinsError } from "#client";
import { Button } from "./Button.tsx";
import { cell, useCell } from "./cell.ts";
import { Dialog } from "./Dialog.tsx";
import { Failure } from "./Failure.tsx";

// A dialog outlives the menu or the row that opened it, so the page holds it.
const shown = cell<ReactElement | undefined>(undefined);

export const openDialog = (dialog: ReactElement) => shown.set(dialog);
export const closeDialog = () => shown.set(undefined);
export const DialogOutlet = () => useCell(shown);

interface Form {
  title: string;
  description?: ReactNode;
  action: string;
}

/** A dialog that does one thing. It stays open, with the error, if that fails. */
export function FormDialog(
  props: Form & { danger?: boolean; submit: () => unknown; children?: ReactNode; afterError?: ReactNode },
) {
  const { mutate, error, isPending } = useMutation({ mutationFn: async () => props.submit(), onSuccess: closeDialog });
  return (
    <Dialog title={props.title} description={props.description} onClose={closeDialog}>
      <form
        className="dialog-form"
        onSubmit={(event) => {
          event.preventDefault();
          if (!isPending) mutate();
        }}
      >
        {props.children}
        <Failure error={error} />
        {props.afterError}
        <div className="dialog-actions">
          <Button onClick={closeDialog}>Cancel</Button>
          <Button type="submit" variant={props.danger ? "danger" : "primary"} aria-busy={isPending}>
            {props.action}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

/** A dialog for what the server may refuse, lest work be lost. Once it has, the person can insist. */
export function ForceDialog({
  refusal,
  anyway,
  submit,
  ...form
}: Form & { danger?: boolean; refusal: ReinsError["code"]; anyway: string; submit(force: boolean): Promise<unknown> }) {
  const [force, setForce] = useState<boolean>();
  const noteRefusal = (error: unknown) => {
    if (error instanceof ReinsError && error.code === refusal) setForce(false);
    throw error;
  };
  const tick = force !== undefined && (
    <label className="tick">
      <input type="checkbox" checked={force} onChange={(event) => setForce(event.target.checked)} />
      {anyway}
    </label>
  );
  return <FormDialog {...form} submit={() => submit(force ?? false).catch(noteRefusal)} afterError={tick} />;
}

export function TextDialog({
  label,
  initial = "",
  placeholder,
  submit,
  ...form
}: Form & { label: string; initial?: string; placeholder?: string; submit: (text: string) => unknown }) {
  const [text, setText] = useState(initial);
  return (
    <FormDialog {...form} submit={() => submit(text.trim())}>
      <input
        className="field"
        aria-label={label}
        placeholder={placeholder}
        value={text}
        spellCheck={false}
        onChange={(event) => setText(event.target.value)}
        onFocus={(event) => event.target.select()}
      />
    </FormDialog>
  );
}
