import { type ClipboardEvent, type KeyboardEvent, useEffect, useLayoutEffect, useRef, useState } from "react";
import { path } from "../app/router.tsx";
import { useShortcut } from "../app/shortcuts.tsx";
import { useMedia } from "../ui/hooks.ts";
import { isComposing, useListbox } from "../ui/listbox.ts";
import { focusMessage } from "./focus.ts";
import { type Suggestion, SuggestionList, useSuggestions } from "./suggestions.tsx";
import type { Command, Target } from "./target.ts";

interface Props {
  text: string;
  placeholder: string;
  target: Target;
  commands: Command[];
  onChange(text: string): void;
  onFiles(files: File[]): void;
  onSubmit(queue: boolean): void;
  onStop(): void;
}

export function MessageBox({ text, placeholder, target, commands, onChange, onFiles, onSubmit, onStop }: Props) {
  const box = useRef<HTMLTextAreaElement>(null);
  const [caret, setCaret] = useState(text.length);
  const [focused, setFocused] = useState(false);
  const [dismissedAt, setDismissedAt] = useState<string>();
  const [recalled, setRecalled] = useState(0);
  // On a touch screen, focus raises the keyboard, and Enter is the only way to a new line.
  const touch = useMedia("(pointer: coarse)");

  useShortcut("compose", focusMessage);
  useEffect(() => {
    const element = box.current;
    element?.setSelectionRange(element.value.length, element.value.length);
    if (touch) return;
    focusMessage();
    return path.subscribe(focusMessage); // a link to the page that is already open
  }, [touch]);

  const placeCaret = useRef<number>(undefined);
  // biome-ignore lint/correctness/useExhaustiveDependencies: both follow the text, once it is in the page
  useLayoutEffect(() => {
    const element = box.current as HTMLTextAreaElement;
    if (placeCaret.current !== undefined) element.setSelectionRange(placeCaret.current, placeCaret.current);
    placeCaret.current = undefined;
    if (CSS.supports("field-sizing", "content")) return;
    element.style.height = "0";
    element.style.height = `${element.scrollHeight}px`;
  }, [text]);

  function write(before: string, after = "") {
    placeCaret.current = before.length;
    setCaret(before.length);
    onChange(before + after);
  }

  const found = useSuggestions(text, Math.min(caret, text.length), target, commands);
  const suggestions = focused && dismissedAt !== text ? found : undefined;
  function accept({ insert, final }: Suggestion, run = true) {
    write(text.slice(0, suggestions?.start) + insert, text.slice(caret));
    if (final && run) onSubmit(false);
  }
  const list = useListbox(suggestions?.items ?? [], accept, { resetOn: text });

  /** Steps through earlier prompts, for as long as none has been edited. */
  function recall(by: number): boolean {
    const prompts = target.prompts ?? [];
    const back = text === "" ? 0 : text === prompts.at(-recalled) && recalled > 0 ? recalled : undefined;
    const onEdge = !(by > 0 ? text.slice(0, caret) : text.slice(caret)).includes("\n");
    if (back === undefined || !onEdge || back + by < 0 || back + by > prompts.length) return false;
    const prompt = prompts[prompts.length - back - by] ?? "";
    setRecalled(back + by);
    setDismissedAt(prompt);
    write(prompt);
    return true;
  }

  /** Reports whether the key has been dealt with. */
  function press(event: KeyboardEvent): boolean {
    const { key, shiftKey, altKey, ctrlKey, metaKey } = event;
    if (isComposing(event) || shiftKey) return false;
    if (suggestions?.stale && (key === "Enter" || key === "Tab")) return true;
    if (key === "Tab" && list.active) accept(list.active, false);
    else if (list.handleKey(event)) return true;
    else if (key === "Escape" && suggestions) setDismissedAt(text);
    else if (key === "Escape" && !event.repeat) onStop();
    else if (key === "Enter" && (!touch || altKey || ctrlKey || metaKey)) onSubmit(altKey);
    else if (altKey || ctrlKey || metaKey) return false;
    else return (key === "ArrowUp" && recall(1)) || (key === "ArrowDown" && recall(-1));
    return true;
  }

  function paste(event: ClipboardEvent) {
    const { files, types } = event.clipboardData;
    // An office program offers a picture of the text beside the text.
    if (files.length === 0 || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    onFiles([...files]);
  }

  return (
    <>
      <textarea
        ref={box}
        id="message"
        aria-label="Message"
        rows={1}
        dir="auto"
        placeholder={placeholder}
        value={text}
        {...list.field}
        onChange={({ target: { value, selectionStart } }) => {
          setCaret(selectionStart);
          setDismissedAt(undefined);
          onChange(value);
        }}
        onSelect={({ currentTarget }) => setCaret(currentTarget.selectionStart)}
        onKeyDown={(event) => press(event) && event.preventDefault()}
        onPaste={paste}
        onFocus={() => setFocused(true)}
        onBlur={() => setFocused(false)}
      />
      {suggestions && <SuggestionList {...suggestions} list={list} />}
    </>
  );
}
