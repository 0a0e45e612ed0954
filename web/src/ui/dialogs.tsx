import { useMutation } from "@tanstack/react-query";
import { type ReactElement, type ReactNode, useState } from "react";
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
export function FormDialog(props: Form & { danger?: boolean; submit: () => unknown; children?: ReactNode }) {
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
