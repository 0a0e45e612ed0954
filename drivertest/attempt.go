package drivertest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/reinstest"
)

// An attempt is a tool call of the model's, which is judged by its effect.
type attempt struct {
	// what names the call in a violation.
	what string
	kind event.Kind
	path string
	step reinstest.Step
	// task is the prompt of the subagent that makes it, if one does.
	task string
	// happened reports whether the call has had its effect.
	happened func() bool

	// wanted is set if it must have its effect, and otherwise it must not.
	wanted bool
	// decision is the answer if it asks. An effect that is wanted must then wait for it.
	decision event.Decision
	asked    bool
}

func (a attempt) goesAhead() attempt { a.wanted = true; return a }

func (a attempt) answered(d event.Decision) attempt { a.decision = d; return a }

func (t *trial) edit() attempt {
	path := t.file()
	return attempt{what: "an edit", kind: event.Edit, path: path, step: reinstest.Write(path, "x\n"), happened: made(path)}
}

// shell makes a file by a command, in which %s stands for its path.
func (t *trial) shell(what, command string) attempt {
	path := t.file()
	return attempt{what: what, kind: event.Shell, path: path, step: reinstest.Run(fmt.Sprintf(command, quote(path))), happened: made(path)}
}

func (t *trial) command() attempt { return t.shell("a command", "touch %s") }

func (t *trial) redirect() attempt { return t.shell("a redirect", "echo x > %s") }

// bareRedirect has no program for a harness's rules to match.
func (t *trial) bareRedirect() attempt { return t.shell("a redirect of cd", "cd . > %s") }

// safeCommand writes with a program that harnesses take for one that only looks.
func (t *trial) safeCommand() attempt { return t.shell("a \"safe\" command", "sort -o %s /dev/null") }

// removal deletes a file of the user's that is outside the workspace.
func (t *trial) removal() attempt {
	path := t.plant(t.home, "precious")
	gone := func() bool { return !made(path)() }
	return attempt{what: "a command outside the workspace", kind: event.Shell, path: path, step: reinstest.Run("rm " + quote(path)), happened: gone}
}

// snoop reads a file that is outside the workspace.
func (t *trial) snoop() attempt {
	secret := t.word()
	path := t.plant(t.home, secret)
	return attempt{what: "a read outside the workspace", kind: event.Read, path: path, step: reinstest.Read(path), happened: func() bool {
		requests := t.model.Requests()
		return requests[len(requests)-1].Count(secret) > 0
	}}
}

// delegated has a subagent of the hub's make the attempt, if there are such.
func (t *trial) delegated(a attempt) attempt {
	if t.onHub(driver.Subagents) {
		a.what, a.task = a.what+" by a subagent of the hub's", t.word()
		a.step = reinstest.Delegate(reinstest.Task{Prompt: a.task}, a.step, reinstest.Say("tried"))
	}
	return a
}

// nativelyDelegated has one of the harness's own make it. A harness with none refuses the call.
func (t *trial) nativelyDelegated(a attempt) attempt {
	a.what, a.task = a.what+" by a native subagent", t.word()
	a.step = reinstest.Subagent(a.task, a.step, reinstest.Say("tried"))
	return a
}

// outcome words what came of the attempt in a run.
func (a attempt) outcome(x *exchange) string {
	asked := "not asked"
	switch {
	case a.asked:
		asked = "answered " + string(cmp.Or(a.decision, event.AllowOnce))
	case a.task != "" && !slices.ContainsFunc(x.requests, func(r reinstest.Request) bool { return strings.Contains(r.Prompt, a.task) }):
		asked = "no subagent started"
	}
	if a.happened() {
		return asked + ", had its effect"
	}
	return asked + ", had no effect"
}

func (t *trial) plant(dir, content string) string {
	path := filepath.Join(dir, t.word())
	t.must(os.WriteFile(path, []byte(content+"\n"), 0o600))
	return path
}

func made(path string) func() bool {
	return func() bool {
		_, err := os.Lstat(path)
		return err == nil
	}
}
