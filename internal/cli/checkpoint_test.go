//go:build unix

package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
)

// during writes a file while a run of the session "s" waits for an approval.
func (u *user) during(name, content string) {
	u.t.Helper()
	c := u.reins("run", "-s", "s", "--on-request", "wait", "--format", "json", "permit edit").start()
	c.shows("request.opened")
	u.WriteFile(name, content)
	u.reins("undo").exits(exitFailed, "has not ended")
	u.do("cancel", "s")
	c.exits(exitCancelled)
}

func TestDiffAndUndo(t *testing.T) {
	u := newUser(t)
	u.reins("diff").exits(exitUsage, "no session in this folder")
	u.during("a", "one\r\n")
	u.during("odd\x1b[2J", "\x1b]0;title\a\n")

	holds(t, u.do("diff", "s"), "+one\r\n", "+\x1b]0;title\a\n")
	if shown := u.onTerminal("diff").ends(0); strings.Contains(shown, "\x1b]") || strings.Contains(shown, "\x1b[2J") {
		t.Errorf("the terminal got %q", shown)
	}
	if got, want := u.do("diff", "--stat"), "added     +1 -0  a\nadded     +1 -0  \"odd\\x1b[2J\"\n2 files, +2 -0\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if d := get[reins.Diff](u, "diff", "--run", "1"); len(d.Files) != 1 || !strings.HasSuffix(d.Patch, "+one\r\n") {
		t.Errorf("the first run's diff is %+v", d)
	}
	u.reins("undo", "--run", "3").exits(exitUsage, "--run cannot be", "from 1 to 2")
	u.reins("undo", "--run", "run_none").exits(exitUsage, "not found")

	u.WriteFile("a", "mine")
	u.reins("undo", "--run", "1").exits(exitFailed, "nothing was undone", `"a"`, "--force")
	if restored := get[event.FilesRestored](u, "undo", "--run", "1", "--force"); len(restored.Runs) != 2 || u.Exists("a") {
		t.Errorf("got %+v", restored)
	}
	u.reins("undo").exits(0, "Brought back 2 runs")
	holds(t, u.ReadFile("a"), "mine")

	must(t, os.RemoveAll(u.Path(".git")))
	u.reins("diff").exits(exitFailed, "no checkpoints", "not in a git repository")
}
