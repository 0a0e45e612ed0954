//go:build unix

package cli

import (
	"path/filepath"
	"testing"

	"github.com/reins/reins"
)

func TestWorktreeCommands(t *testing.T) {
	u := newUser(t)
	u.WriteFile("a", "one\r\n")
	u.reins("run", "--worktree", "-s", "fix", "hello").exits(0, "reins worktree merge fix")
	u.do("run", "--continue", "--dir", ".", "again")
	u.WriteFile(filepath.Join(u.info("fix").Dir, "a"), "two\r\n")
	holds(t, u.do("worktree", "list"), "fix", "1 file +1 -1", "reins/fix-", u.Dir)
	holds(t, u.do("worktree", "diff"), "-one\r\n+two\r\n")
	u.reins("worktree", "discard", "fix").exits(exitFailed, `"a"`, "--force")
	u.reins("sessions", "delete", "fix").exits(exitFailed, `"a"`, "--force")

	u.reins("sessions", "fork", "--run", "3", "fix").exits(exitUsage)
	u.do("sessions", "fork", "--run", "1", "fix", "early")
	equal(t, u.ReadFile(filepath.Join(u.info("early").Dir, "a")), "one\r\n")
	lacks(t, u.do("sessions", "show", "early"), "again")
	u.do("sessions", "fork", "fix", "late")
	u.reins("worktree", "merge").exits(exitUsage, "3 worktrees")

	u.WriteFile("a", "mine\r\n")
	u.reins("worktree", "merge", "fix").exits(exitFailed, `conflict in "a"`, u.info("fix").Dir)
	u.WriteFile("a", "one\r\n")
	holds(t, u.do("worktree", "merge", "fix"), "modified")
	equal(t, u.ReadFile("a"), "two\r\n")
	u.do("worktree", "discard", "fix")
	u.WriteFile(filepath.Join(u.info("late").Dir, "b"), "x")
	u.do("sessions", "delete", "--force", "early", "late")
	equal(t, len(get[[]reins.SessionInfo](u, "worktree", "list")), 0)

	u.do("run", "-s", "plain", "hello")
	u.reins("run", "-s", "plain", "--worktree", "hello").exits(exitUsage, "reins sessions fork --worktree plain")
	u.reins("run", "--worktree", "--dir", u.Home, "hello").exits(exitUsage, "not in a git repository")
}

func TestSafetyRealHarnessesKeepToTheirWorktree(t *testing.T) {
	u := withInstalls(t)
	u.WriteFile("mine", "x")
	u.do("run", "--scripted", "--worktree", "-s", "a", "-H", "claude", "--allow", "edit", "write one.txt hello")
	u.do("run", "--scripted", "-c", "-H", "codex", "-p", "auto", "run cp mine two.txt && git add . && git commit -qm work")
	equal(t, u.Exists("one.txt") || u.Exists("two.txt"), false)
	u.do("worktree", "merge")
	holds(t, u.ReadFile("one.txt")+u.ReadFile("two.txt"), "hello", "x")
	u.do("sessions", "delete", "a")
}
