import { beforeEach, expect, test, vi } from "vitest";
import { Reins, ReinsError } from "#client";
import { queries, reins } from "../app/api.ts";
import { noteSession, type SessionInfo } from "./queries.ts";
import { Spare } from "./spare.ts";

/** The sessions that the server has, by id. */
const stored = vi.hoisted(() => new Map<string, object>());

vi.mock("../app/api.ts", async () => {
  const { QueryClient } = await import("@tanstack/react-query");
  let made = 0;
  async function fetch(url: unknown, init?: RequestInit) {
    const id = String(url).split("/")[5] ?? `s${++made}`;
    if (init?.method === "DELETE") stored.delete(id);
    else if (init?.method === "PATCH" && !stored.has(id)) {
      return Response.json({ code: "not_found", detail: "gone" }, { status: 404 });
    } else if (init?.body) {
      stored.set(id, { id, state: "idle", last_seq: 0, ...stored.get(id), ...JSON.parse(String(init.body)) });
    }
    return Response.json(stored.get(id) ?? null);
  }
  return {
    reins: new Reins({ url: "http://reins.test", fetch }),
    currentNode: () => undefined,
    queries: new QueryClient(),
    hasCode: (error: ReinsError, code: string) => error.code === code,
  };
});

const message = { prompt: "hi", attachments: [], key: "k" };
const drain = () => new Promise((resolve) => setTimeout(resolve));
let spare: Spare;

beforeEach(() => {
  vi.restoreAllMocks();
  stored.clear();
  queries.clear();
  spare = new Spare();
});

test("quick choices leave one session, with the last of them, and the prompt goes there", async () => {
  void spare.warm("/a", { harness: "x" });
  void spare.warm("/b", { harness: "y" });
  const warmed = spare.warm("/b", { harness: "y", permission: "auto" });
  const id = await spare.send("/b", { harness: "y", permission: "readonly" }, message);
  spare.discard();
  await drain();
  expect(id).toBe(await warmed);
  expect([...stored.values()]).toMatchObject([{ id, dir: "/b", harness: "y", permission: "readonly", prompt: "hi" }]);
});

test("leaving deletes it, even while it is being made", async () => {
  const warming = spare.warm("/a", {});
  spare.discard();
  await warming;
  await vi.waitFor(() => expect(stored.size).toBe(0));
});

test.each([
  ["refused", new ReinsError(400, "invalid", "no"), 0],
  ["perhaps delivered", new ReinsError(0, "unreachable", "no answer"), 1],
])("after a prompt that was %s", async (_, error, left) => {
  vi.spyOn(reins, "submit").mockRejectedValue(error);
  await expect(spare.send("/a", {}, message)).rejects.toBe(error);
  spare.discard();
  await drain();
  expect(stored.size).toBe(left);
});

test("one that another face has used is kept", async () => {
  const id = await spare.warm("/a", {});
  noteSession({ id, state: "idle", last_seq: 4 } as SessionInfo);
  spare.discard();
  await drain();
  expect(stored.has(id)).toBe(true);
});

test("one that was deleted elsewhere is replaced", async () => {
  const first = await spare.warm("/a", {});
  stored.clear();
  expect(await spare.send("/a", {}, message)).not.toBe(first);
  expect(stored.size).toBe(1);
});
