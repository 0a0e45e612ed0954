import { useEffect, useEffectEvent } from "react";
import { Dialog } from "../ui/Dialog.tsx";
import { closeDialog } from "../ui/dialogs.tsx";

const apple = /Mac|iPhone|iPad/.test(navigator.platform);

const shortcuts = {
  newChat: { keys: "Mod+Shift+O", does: "New chat" },
  search: { keys: "Mod+K", does: "Search sessions" },
  previous: { keys: "Alt+ArrowUp", does: "Previous session" },
  next: { keys: "Alt+ArrowDown", does: "Next session" },
  waiting: { keys: "Mod+J", does: "Next session that waits for you" },
  compose: { keys: "Mod+I", does: "Go to the message box" },
  attach: { keys: "Mod+U", does: "Attach files" },
  sidebar: { keys: "Mod+B", does: "Show or hide the sidebar" },
  help: { keys: "Mod+/", does: "Show these shortcuts" },
};

type Shortcut = keyof typeof shortcuts;

function pressed(event: KeyboardEvent, keys: string): boolean {
  const parts = keys.split("+");
  const key = parts.at(-1) ?? "";
  return (
    event.key?.toLowerCase() === key.toLowerCase() &&
    (apple ? event.metaKey : event.ctrlKey) === parts.includes("Mod") &&
    event.altKey === parts.includes("Alt") &&
    (key === "/" || event.shiftKey === parts.includes("Shift")) // some layouts need Shift for a slash
  );
}

export function useShortcut(name: Shortcut, act: () => void) {
  const handle = useEffectEvent((event: KeyboardEvent) => {
    if (event.defaultPrevented || !pressed(event, shortcuts[name].keys) || document.querySelector(".dialog")) return;
    event.preventDefault();
    act();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => handle(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
}

const caps: Record<string, string> = {
  Mod: apple ? "⌘" : "Ctrl",
  Alt: apple ? "⌥" : "Alt",
  ArrowUp: "↑",
  ArrowDown: "↓",
};

const capsOf = (keys: string) => keys.split("+").map((key) => caps[key] ?? key);

export const hint = (name: Shortcut) => capsOf(shortcuts[name].keys).join(apple ? "" : " ");

const groups = {
  Anywhere: [...Object.values(shortcuts), { keys: "Alt+A", does: "Go to the request that waits" }],
  "In the message box": [
    { keys: "Enter", does: "Send, or steer a run" },
    { keys: "Alt+Enter", does: "Queue for after the run" },
    { keys: "Shift+Enter", does: "New line" },
    { keys: "Esc", does: "Stop the run" },
    { keys: "ArrowUp", does: "Earlier prompts, when empty" },
    { keys: "/", does: "Commands" },
    { keys: "@", does: "Files" },
  ],
};

export function ShortcutsDialog() {
  return (
    <Dialog title="Keyboard shortcuts" onClose={closeDialog}>
      {Object.entries(groups).map(([title, entries]) => (
        <section key={title} className="legend">
          <h3>{title}</h3>
          <dl>
            {entries.map(({ keys, does }) => (
              <div key={keys}>
                <dt>{does}</dt>
                <dd>
                  {capsOf(keys).map((cap) => (
                    <kbd key={cap}>{cap}</kbd>
                  ))}
                </dd>
              </div>
            ))}
          </dl>
        </section>
      ))}
    </Dialog>
  );
}
