import { type RefObject, useEffect } from "react";

/** Focuses the card and not its button, so that an Enter meant for the composer allows nothing. */
export function focusRequest(within: HTMLElement | null) {
  within?.querySelector<HTMLElement>(".request")?.focus();
}

/** Has Alt+A go to the first request within an element. */
export function useRequestKey(within: RefObject<HTMLElement | null>, waiting: boolean) {
  useEffect(() => {
    if (!waiting) return;
    const toRequest = (event: KeyboardEvent) => {
      if (event.code !== "KeyA" || !event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      focusRequest(within.current);
    };
    addEventListener("keydown", toRequest);
    return () => removeEventListener("keydown", toRequest);
  }, [within, waiting]);
}
