import { type Cell, cell, load, save } from "../ui/cell.ts";

export interface Draft {
  text: string;
  files: File[];
}

const blank: Draft = { text: "", files: [] };
const drafts = new Map<string, Cell<Draft>>();

/** The drafts that a reload would lose: those with files, and those too long for storage. */
const fragile = new Set<string>();
addEventListener("beforeunload", (event) => fragile.size > 0 && event.preventDefault());

export function draftOf(id: string): Cell<Draft> {
  const known = drafts.get(id);
  if (known) return known;
  const name = `draft.${id}`;
  const draft = cell({ ...blank, text: load(name, "") });
  draft.subscribe(() => {
    const { text, files } = draft.get();
    const stored = save(name, text);
    if (!stored) save(name, ""); // an older text must not come back in its place
    if (files.length > 0 || (text && !stored)) fragile.add(id);
    else fragile.delete(id);
  });
  drafts.set(id, draft);
  return draft;
}

export const dropDraft = (id: string) => draftOf(id).set(blank);

export function moveDraft(from: string, to: string) {
  draftOf(to).set(draftOf(from).get());
  dropDraft(from);
}

/** Returns a draft without what has been sent of it. More may have been written meanwhile. */
export function without({ text, files }: Draft, sent: Draft): Draft {
  return {
    text: text.startsWith(sent.text) ? text.slice(sent.text.length).trimStart() : text,
    files: files.filter((file) => !sent.files.includes(file)),
  };
}
