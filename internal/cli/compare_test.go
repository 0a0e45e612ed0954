//go:build unix

package cli

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/reins/reins/internal/compare"
	"github.com/reins/reins/internal/testbed"
)

func TestCompareReportsAndExits(t *testing.T) {
	u := newUser(t)
	u.configure(`harness.absent = { driver = "acp", command = ["no-such-agent"] }`)
	tasks := u.WriteFile("tasks.toml", "[[task]]\nprompt = 'echo hi'\n[[task]]\nname = 'hard'\nprompt = 'echo hi'\ncheck = 'printf \"\\033[2Jno\"; exit 3'")
	c := u.reins("compare", "-H", "absent,load", "--tasks", tasks, "--check", "true").
		exits(1, "edits in each worktree", "[2/4] load, task 1: passed", "the check exited with 3", `\x1b[2Jno`, "no attempt passed 1 of the 2 tasks")
	holds(t, strings.Join(strings.Fields(c.stdout.String()), " "), "load, task 1 2 passed, winner", "1 load 1/2 0", "s - - none 2 absent 0/2 2 - - - -")

	u.reins("compare", "-H", "absent", "hi").exits(4, "no-such-agent")
	u.reins("compare", "-H", "asker", "--check", "false", "--apply", "make test").exits(5, "--allow 'shell:make test'")
	u.reins("compare", "hi").exits(2, "--harness claude,codex")
	u.reins("compare", "aply", "x").exits(2, `did you mean "apply"`)
	u.reins("compare", "-H", "load", "hi", "--chek", "x").exits(2, "did you mean --check")
	u.reins("compare", "-H", "load", "--check", "", "hi").exits(2, "--check is empty")
	u.reins("compare", "-H", "load").exits(2, "there is no task")
	u.reins("compare", "show", "cmp_none").exits(2, "`reins compare list` lists them")
	equal(t, len(get[[]compare.Comparison](u, "compare", "list")), 3)
	equal(t, u.do("sessions", "--format", "json"), "[]\n")
	u.reins("run", "--continue", "hi").exits(2, "no session in this folder")
	u.reins("undo").exits(2, "no session in this folder")
}

func TestAComparisonThatIsStoppedLeavesNothingRunning(t *testing.T) {
	for signal, want := range map[os.Signal]compare.State{os.Interrupt: compare.Cancelled, syscall.SIGKILL: compare.Interrupted} {
		t.Run(signal.String(), func(t *testing.T) {
			u := newUser(t)
			tasks := u.WriteFile("tasks.toml", "[[task]]\nprompt = 'hang'\n[[task]]\nprompt = 'echo hi'\n[[task]]\nprompt = 'echo late'")
			c := u.reins("compare", "-H", "load", "--tasks", tasks, "-j", "2", "--check", "sleep 300").start()
			testbed.Await(t, "the check", func() bool { return strings.Contains(c.stderr.String(), "checking") })
			must(t, c.Process.Signal(signal))
			if want == compare.Cancelled {
				testbed.Await(t, "the hint", func() bool { return strings.Contains(c.stderr.String(), "Ctrl-C again") })
				_ = c.Process.Signal(signal) // it has ended already if the agent had yet to hang
				c.exits(130)
			} else {
				c.exits(-1)
			}
			u.AwaitNoProcesses()

			id := get[[]compare.Comparison](u, "compare", "list")[0].ID
			ended := get[compare.Comparison](u, "compare", "show", id)
			equal(t, ended.State, want)
			for _, attempt := range ended.Attempts {
				equal(t, attempt.State, want)
			}
			u.do("compare", "discard", id)
			equal(t, u.do("worktree", "list", "--format", "json"), "[]\n")
		})
	}
}
