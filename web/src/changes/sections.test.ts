import { expect, test } from "vitest";
import { type FileChange, sectionsOf } from "./sections.ts";

const patch = String.raw`diff --git "a/caf\303\251 \"x\"\n.txt" "b/caf\303\251 \"x\"\n.txt"
index 12ab..34cd 100644
--- "a/caf\303\251 \"x\"\n.txt"
+++ "b/caf\303\251 \"x\"\n.txt"
@@ -1,2 +1,2 @@
-diff --git a/run.sh b/run.sh
--- a
+++ b
+new mode 100755
diff --git a/old name b/new name
similarity index 100%
rename from old name
rename to new name
diff --git a/run.sh b/run.sh
old mode 100644
new mode 100755
diff --git a/link b/link
deleted file mode 100644
--- a/link
+++ /dev/null
@@ -1 +0,0 @@
-text
diff --git a/link b/link
new file mode 120000
--- /dev/null
+++ b/link
@@ -0,0 +1 @@
+target
`;

const find = (path: string, from?: string) => sectionsOf(patch)({ path, from } as FileChange);
const lines = (path: string) => find(path)?.diffs.flatMap((diff) => diff.hunks.flatMap((hunk) => hunk.lines));

test("a file is found by its name, however git quotes it, and its text is never taken for a header", () => {
  const name = 'café "x"\n.txt';
  expect(lines(name)?.map((line) => line.text)).toEqual([
    "diff --git a/run.sh b/run.sh",
    "-- a",
    "++ b",
    "new mode 100755",
  ]);
  expect(find(name)?.mode).toBeUndefined();
});

test("changes without lines are told apart from files that the patch lacks", () => {
  expect(find("new name", "old name")).toEqual({ diffs: [], mode: undefined });
  expect(find("run.sh")).toEqual({ diffs: [], mode: "Now executable" });
  expect(find("other")).toBeUndefined();
});

test("a file that became a link has both halves", () => {
  expect(lines("link")?.map((line) => line.type)).toEqual(["removed", "added"]);
});
