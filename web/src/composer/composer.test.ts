import { afterEach, describe, expect, test, vi } from "vitest";
import { admit, checkLength, limits } from "./attachments.ts";
import { commandIn, mention, mentionAt } from "./syntax.ts";

afterEach(() => vi.unstubAllGlobals());

test.each([
  ["/", { name: "" }],
  ["/model", { name: "model" }],
  ["/model ", { name: "model", argument: "" }],
  ["/rename  two words\n", { name: "rename", argument: "two words" }],
  ["/etc/hosts is wrong", undefined],
  [" /model", undefined],
])("the command in %j", (text, command) => expect(commandIn(text)).toEqual(command));

test.each([
  ["@|", { start: 0, query: "" }],
  ["see @src/a| and b", { start: 4, query: "src/a" }],
  ["(@a|", { start: 1, query: "a" }],
  ["me@example.com|", undefined],
  ["@a |", undefined],
])("the mention at the bar in %j", (text, found) => {
  expect(mentionAt(text.replace("|", ""), text.indexOf("|"))).toEqual(found);
});

test("a mention ends, unless it is of a folder", () => {
  expect(["a.ts", "src/", "my notes.md"].map(mention)).toEqual(["@a.ts ", "@src/", '@"my notes.md" ']);
});

describe("limits", () => {
  const file = (name: string, size = 1) => ({ name, size }) as File;
  const largest = limits.fileMiB << 20;

  test("a file that is too large is named, and the rest are kept", () => {
    const { files, refusal } = admit([file("a")], [file("huge", largest + 1), file("b", largest)]);
    expect(files.map(({ name }) => name)).toEqual(["a", "b"]);
    expect(refusal).toMatch(/20 MiB.*huge was left out/);
  });

  test("files beyond the count are left out", () => {
    const have = Array.from({ length: limits.files - 1 }, () => file("old"));
    expect(admit(have, [file("a")]).refusal).toBeUndefined();
    const { files, refusal } = admit(have, [file("a"), file("b"), file("c")]);
    expect(files.at(-1)?.name).toBe("a");
    expect(refusal).toMatch(/20 attachments.*2 files were left out/);
  });

  test("a file that the request has no room for is left out, and a smaller one after it is kept", () => {
    const { files, refusal } = admit([file("a", largest)], [file("b", largest), file("c", largest), file("d")]);
    expect(files.map(({ name }) => name)).toEqual(["a", "b", "d"]);
    expect(refusal).toMatch(/47 MiB.*c was left out/);
  });

  test("a prompt is measured in bytes", () => {
    const full = "é".repeat(limits.promptMiB << 19);
    expect(() => checkLength(full)).not.toThrow();
    expect(() => checkLength(`${full}.`)).toThrow("8 MiB");
  });
});

describe("drafts", () => {
  const capacity = 20;

  /** Loads the page's drafts afresh, over a small storage. */
  async function reload(stored: Map<string, string>) {
    const page = new EventTarget();
    vi.resetModules();
    vi.stubGlobal("addEventListener", page.addEventListener.bind(page));
    vi.stubGlobal("localStorage", {
      getItem: (key: string) => stored.get(key) ?? null,
      removeItem: (key: string) => stored.delete(key),
      setItem(key: string, value: string) {
        if (value.length > capacity) throw new Error("full");
        stored.set(key, value);
      },
    });
    const warns = () => !page.dispatchEvent(new Event("beforeunload", { cancelable: true }));
    return { ...(await import("./draft.ts")), warns };
  }

  test("text outlives the page, by session", async () => {
    const stored = new Map<string, string>();
    const page = await reload(stored);
    page.draftOf("a").set({ text: "hello", files: [] });
    expect(page.warns()).toBe(false);
    const { draftOf, dropDraft } = await reload(stored);
    expect([draftOf("a").get().text, draftOf("b").get().text]).toEqual(["hello", ""]);
    dropDraft("a");
    expect(stored.size).toBe(0);
  });

  test("what cannot be stored stays in the box, and leaving asks first", async () => {
    const stored = new Map([["reins.draft.a", '"older"']]);
    const { draftOf, warns } = await reload(stored);
    const text = "x".repeat(capacity);
    draftOf("a").set({ text, files: [] });
    expect([draftOf("a").get().text, warns(), stored.size]).toEqual([text, true, 0]);
  });

  test("a damaged entry is no draft", async () => {
    const { draftOf } = await reload(new Map(Object.entries({ "reins.draft.a": "{", "reins.draft.b": "[1]" })));
    expect([draftOf("a").get().text, draftOf("b").get().text]).toEqual(["", ""]);
  });

  test("sending takes away only what was sent", async () => {
    const { without } = await reload(new Map());
    const [first, later] = [new File([], "a"), new File([], "b")];
    const sent = { text: "one", files: [first] };
    expect(without({ text: "one two", files: [first, later] }, sent)).toEqual({ text: "two", files: [later] });
    expect(without({ text: "other", files: [] }, sent).text).toBe("other");
  });
});
