import { X } from "lucide-react";
import { Button } from "./Button.tsx";
import { Callout } from "./Callout.tsx";
import { cell, useCell } from "./cell.ts";
import { Prose, sentence } from "./Prose.tsx";
import "./popups.css";

const messages = cell<string[]>([]);
const dismiss = (message: string) => messages.set(messages.get().filter((other) => other !== message));

/** Shows an error that has no place of its own, until it is dismissed. */
export function toast(error: unknown) {
  const message = sentence(error);
  messages.set([...new Set([...messages.get(), message])].slice(-3));
}

export function Toasts() {
  return (
    <div className="toasts" aria-live="off">
      {useCell(messages).map((message) => (
        <Callout key={message} tone="danger" actions={<Dismiss onClick={() => dismiss(message)} />}>
          <Prose text={message} />
        </Callout>
      ))}
    </div>
  );
}

export function Dismiss({ onClick }: { onClick: () => void }) {
  return (
    <Button variant="ghost" size="small" data-icon aria-label="Dismiss" onClick={onClick}>
      <X />
    </Button>
  );
}
