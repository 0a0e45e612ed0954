import { expect, test } from "vitest";
import { changedWords, parseDiff } from "./unified.ts";

const linesOf = (diff: string) => parseDiff(diff).flatMap((file) => file.hunks.flatMap((hunk) => hunk.lines));

test("files are named, numbered and counted", () => {
  const diff = `diff --git a/x.go b/x.go
index 12ab..34cd 100644
--- a/x.go
+++ b/x.go
@@ -9,2 +9,2 @@ func f() {
 same
-old
+new
--- /dev/null
+++ /w/y.go
@@ -0,0 +1 @@
+made
\\ No newline at end of file
`;
  expect(parseDiff(diff)).toMatchObject([
    { from: "x.go", to: "x.go", added: 1, removed: 1 },
    { from: "", to: "/w/y.go", added: 1, removed: 0 },
  ]);
  expect(linesOf(diff)).toEqual([
    { type: "same", text: "same", before: 9, after: 9 },
    { type: "removed", text: "old", before: 10 },
    { type: "added", text: "new", after: 10 },
    { type: "added", text: "made", after: 1 },
    { type: "note", text: "\\ No newline at end of file" },
  ]);
});

test("lines that look like a header are lines inside a hunk", () => {
  expect(linesOf("--- a\n+++ a\n@@ -1 +1 @@\n--- comment\n+++ i\n").map((line) => line.text)).toEqual([
    "-- comment",
    "++ i",
  ]);
});

test("no line is lost from a patch without numbers, or with wrong ones", () => {
  expect(linesOf("*** Update File: a\n@@ f\n-x\n+y\n").map((line) => line.text)).toEqual([
    "*** Update File: a",
    "x",
    "y",
  ]);
  expect(linesOf("--- a\n+++ a\n@@ -1 +1 @@\n-x\n+y\n+smuggled\n").at(-1)).toMatchObject({
    type: "added",
    text: "smuggled",
  });
});

test("changed words are marked in an edited line, and not in a replaced one", () => {
  const lines = linesOf("@@\n-let total = price + tax\n-alpha\n+// new\n+let total = cost + tax\n+omega\n");
  const marked = Array.from(changedWords(lines), ([line, ranges]) => ranges.map((range) => line.text.slice(...range)));
  expect(marked).toEqual([["price"], ["cost"]]);
});
