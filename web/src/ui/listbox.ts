import { type KeyboardEvent, type MouseEvent, useEffect, useId, useState } from "react";

/** Drives a list of options from a text field, which keeps the focus. `first` is active at the start; -1 is none. */
export function useListbox<T>(
  items: T[],
  pick: (item: T) => void,
  { resetOn, first = 0 }: { resetOn: string; first?: number },
) {
  const id = useId();
  const [moved, setMoved] = useState({ on: resetOn, to: first });
  if (moved.on !== resetOn) setMoved({ on: resetOn, to: first });
  const active = Math.min(moved.to, items.length - 1);
  const activeId = active < 0 ? undefined : `${id}-${active}`;
  useEffect(() => {
    if (activeId) document.getElementById(activeId)?.scrollIntoView({ block: "nearest" });
  }, [activeId]);

  return {
    active: items[active],
    field: {
      "aria-autocomplete": "list" as const,
      "aria-controls": items.length > 0 ? id : undefined,
      "aria-activedescendant": activeId,
    },
    box: { id, onMouseDown: (event: MouseEvent) => event.preventDefault() },
    option: (at: number) => ({
      id: `${id}-${at}`,
      role: "option",
      "aria-selected": at === active,
      onClick: () => pick(items[at] as T),
    }),
    /** Reports whether the key was the list's. */
    handleKey(event: KeyboardEvent): boolean {
      if (items.length === 0 || event.shiftKey || event.altKey || isComposing(event)) return false;
      if (event.key === "ArrowDown") setMoved({ on: resetOn, to: (active + 1) % items.length });
      else if (event.key === "ArrowUp") setMoved({ on: resetOn, to: (active < 1 ? items.length : active) - 1 });
      else if ((event.key === "Enter" || event.key === "Tab") && active >= 0) pick(items[active] as T);
      else return false;
      event.preventDefault();
      return true;
    },
  };
}

/** Safari ends a composition before the key that ended it arrives, and marks that key with 229 alone. */
export const isComposing = (event: KeyboardEvent) => event.nativeEvent.isComposing || event.keyCode === 229;
