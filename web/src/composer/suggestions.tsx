import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { File, Folder, type LucideIcon } from "lucide-react";
import { Fragment } from "react";
import { reins, useNode } from "../app/api.ts";
import { lack, useFeatures, useHarnessTitle } from "../harnesses/queries.ts";
import type { useListbox } from "../ui/listbox.ts";
import { sentence } from "../ui/Prose.tsx";
import { commandIn, mention, mentionAt } from "./syntax.ts";
import type { Command, Target } from "./target.ts";

export interface Suggestion {
  label: string;
  hint?: string;
  detail?: string;
  icon?: LucideIcon;
  /** Whose it is. */
  group?: string;
  /** What replaces the text from `start` to the caret. */
  insert: string;
  /** Whether it completes a command, which then runs. */
  final?: boolean;
}

export interface Suggestions {
  title: string;
  start: number;
  items: Suggestion[];
  note?: string;
  /** Whether the items are still those of an earlier text. */
  stale?: boolean;
}

/** Returns what could be written at the caret: a command, its argument, or a file. */
export function useSuggestions(text: string, caret: number, target: Target, own: Command[]): Suggestions | undefined {
  const { dir, session: id = "", settings } = target;
  const harness = settings.harness ?? "";
  const titleOf = useHarnessTitle();
  const noCommands = lack(useFeatures(harness)("slash_commands"));
  const typed = caret === text.length && !text.includes("\n") ? commandIn(text) : undefined;
  const naming = typed !== undefined && typed.argument === undefined;
  const word = mentionAt(text, caret);

  const theirs = useQuery({
    queryKey: ["commands", id, harness],
    queryFn: async () => (await reins.get("/v1/sessions/{id}/commands", { path: { id } })).items,
    enabled: naming && id !== "" && !noCommands,
    // A harness tells its commands once it has started, which typing has set off.
    refetchInterval: ({ state }) => !state.data?.length && !state.error && 1000,
  });
  const node = useNode();
  const files = useQuery({
    queryKey: ["files", dir, word?.query, node],
    queryFn: async ({ signal }) =>
      (await reins.get("/v1/files", { query: { dir, search: word?.query, node }, signal })).items,
    enabled: word !== undefined,
    placeholderData: keepPreviousData,
    gcTime: 10_000,
  });

  if (word) {
    const note = files.error
      ? sentence(files.error)
      : files.isPending
        ? "Searching…"
        : files.data?.length
          ? undefined
          : "No file matches.";
    const items = files.data?.map(fileSuggestion) ?? [];
    return { title: "Files", start: word.start, items, note, stale: files.isPlaceholderData || files.isPending };
  }
  if (naming) {
    const ours = own.map(({ name, hint, description, choices }) => ({
      label: `/${name}`,
      hint: choices ? undefined : hint,
      detail: description,
      group: "Reins",
      insert: `/${name} `,
      final: !choices && (!hint || name === typed.name),
    }));
    const others = (theirs.data ?? [])
      .filter(({ name }) => !own.some((command) => command.name === name))
      .map(({ name, hint, description }) => ({
        label: `/${name}`,
        hint,
        detail: description,
        group: titleOf(harness),
        insert: `/${name} `,
        final: name === typed.name,
      }));
    const groups = [ours, others].map((items) => ranked(items, typed.name, (item) => item.label.slice(1)));
    if (others.some((item) => item.final)) groups.reverse(); // what is typed in full comes first
    const items = groups.flat();
    return items.length > 0 ? { title: "Commands", start: 0, items, note: noCommands } : undefined;
  }
  const command = own.find(({ name }) => name === typed?.name);
  const items = ranked(
    command?.choices?.filter(({ disabled }) => !disabled) ?? [],
    typed?.argument ?? "",
    ({ value }) => value,
  ).map(({ value, label, detail }) => ({
    label: value,
    detail: detail && detail !== value ? detail : label.toLowerCase() === value ? undefined : label,
    insert: `/${command?.name} ${value}`,
    final: true,
  }));
  return items.length > 0 ? { title: "Choices", start: 0, items } : undefined;
}

function fileSuggestion(path: string): Suggestion {
  const cut = path.lastIndexOf("/", path.length - 2) + 1;
  return {
    label: path.slice(cut),
    detail: path.slice(0, cut),
    icon: path.endsWith("/") ? Folder : File,
    insert: mention(path),
  };
}

/** Keeps the items that hold the query: one that is it first, then those that begin with it. */
function ranked<T>(items: T[], query: string, nameOf: (item: T) => string): T[] {
  const wanted = query.toLowerCase();
  const rank = (item: T) => {
    const name = nameOf(item).toLowerCase();
    return [name === wanted, name.startsWith(wanted), name.includes(wanted)].indexOf(true);
  };
  return items.filter((item) => rank(item) >= 0).sort((a, b) => rank(a) - rank(b));
}

export function SuggestionList({
  title,
  items,
  note,
  list,
}: Suggestions & { list: ReturnType<typeof useListbox<Suggestion>> }) {
  return (
    <div className="popup suggestions">
      {items.length > 0 && (
        <div role="listbox" aria-label={title} tabIndex={0} {...list.box}>
          {items.map(({ label, hint, detail, icon: Icon, group, insert }, at) => (
            <Fragment key={insert}>
              {group !== items[at - 1]?.group && (
                <div className="menu-label" aria-hidden>
                  {group}
                </div>
              )}
              <div className="menu-item" {...list.option(at)}>
                {Icon && <Icon />}
                <span className="suggestion truncate">
                  {label} {hint && <span className="muted">{hint}</span>}
                </span>
                <span className="truncate muted">{detail}</span>
              </div>
            </Fragment>
          ))}
        </div>
      )}
      <p className="menu-note" role="status">
        {note}
      </p>
    </div>
  );
}
