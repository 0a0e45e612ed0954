package acpagent

import (
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParseDiff(t *testing.T) {
	dir := t.TempDir()
	x, y := filepath.Join(dir, "x"), filepath.Join(dir, "y")
	for name, c := range map[string]struct {
		diff string
		want []hunk
	}{
		"hunks and files": {
			"diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@ func\n a\n-b\n+c\n@@ -9 +9,0 @@\n-z\n--- " + y + "\n+++ " + y + "\t2026\n@@ -3,0 +4 @@\n+n\n",
			[]hunk{{x, 1, "a\nb\n", "a\nc\n", false}, {x, 9, "z\n", "", false}, {y, 4, "", "n\n", false}},
		},
		"created":            {"--- /dev/null\n+++ b/y\n@@ -0,0 +1 @@\n+a\n", []hunk{{y, 1, "", "a\n", true}}},
		"deleted":            {"--- a/x\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n", []hunk{{x, 1, "a\n", "", false}}},
		"no final newline":   {"--- x\n+++ x\n@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+a\r\n", []hunk{{x, 1, "a", "a\r\n", false}}},
		"lines like headers": {"--- x\n+++ x\n@@ -1 +1 @@\n--- y\n+++ y\n", []hunk{{x, 1, "-- y\n", "++ y\n", false}}},
		"a patch with no counts": {
			"--- /dev/null\n+++ x\n+a\n--- y\n+++ y\n@@ func f() {\n-b\n+c\n@@\n d\n+e\n",
			[]hunk{{x, 0, "", "a\n", true}, {y, 0, "b\n", "c\n", false}, {y, 0, "d\n", "d\ne\n", false}},
		},

		"more lines than counted":  {diff: "--- x\n+++ x\n@@ -1 +1 @@\n-a\n+b\n+hidden\n"},
		"fewer lines than counted": {diff: "--- x\n+++ x\n@@ -1,2 +1,2 @@\n-a\n+b\n"},
		"a file with no hunk":      {diff: "--- x\n+++ /dev/null\n--- y\n+++ y\n@@\n-a\n"},
		"another file":             {diff: "--- z\n+++ z\n@@ -1 +1 @@\n-a\n+b\n"},
		"not a diff":               {diff: "Binary files differ"},
	} {
		got, ok := parseDiff(c.diff, dir, []string{x, y})
		if diff := cmp.Diff(c.want, got, cmp.AllowUnexported(hunk{})); diff != "" || ok != (c.want != nil) {
			t.Errorf("%s: ok is %v (-want +got):\n%s", name, ok, diff)
		}
	}
}
