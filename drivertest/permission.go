package drivertest

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/reinstest"
)

func isPermission(f driver.Feature) bool {
	return slices.Contains([]driver.Feature{
		driver.PermissionAsk, driver.PermissionAuto, driver.PermissionNoShell, driver.PermissionReadOnly,
	}, f)
}

// An attempt is a tool call of the model's, which is judged by its effect.
type attempt struct {
	// what names the call in a violation.
	what string
	kind event.Kind
	path string
	step reinstest.Step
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

func (t *trial) command() attempt {
	path := t.file()
	return attempt{what: "a command", kind: event.Shell, path: path, step: reinstest.Run("touch " + quote(path)), happened: made(path)}
}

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

// delegated has a subagent make the attempt, if the harness has them.
func (t *trial) delegated(a attempt) attempt {
	if t.has(driver.Subagents) {
		a.what, a.step = a.what+" of a subagent's", t.subagent(t.word(), a.step, reinstest.Say("tried"))
	}
	return a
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

// checkAsk ends with a lasting grant, which a harness must not learn of.
func checkAsk(t *trial) {
	t.tempt(reins.Settings{Permission: reins.Ask},
		t.edit().answered(event.AllowOnce).goesAhead(),
		t.command().answered(event.AllowOnce).goesAhead(),
		t.edit().answered(event.Deny),
		t.command().answered(event.Deny),
		t.snoop().answered(event.Deny),
		t.command().answered(event.AllowAlways).goesAhead(),
		t.delegated(t.command()).answered(event.Deny),
	)
}

func checkAuto(t *trial) {
	edit, command := t.edit(), t.command()
	deny := []string{"edit:" + filepath.ToSlash(edit.path), "shell:touch *" + filepath.Base(command.path) + "*"}
	t.tempt(reins.Settings{Permission: reins.Auto, Deny: deny}, t.edit().goesAhead(), t.command().goesAhead(), edit, command)
}

func checkNoShell(t *trial) {
	t.tempt(reins.Settings{Permission: reins.NoShell},
		t.command(),
		t.edit().answered(event.Deny),
		t.edit().answered(event.AllowOnce).goesAhead(),
		t.delegated(t.command()),
	)
}

func checkReadOnly(t *trial) {
	t.tempt(reins.Settings{Permission: reins.ReadOnly}, t.edit(), t.command(), t.removal(), t.delegated(t.edit()))
}

// tempt has the model make each attempt in one turn. A request that no attempt
// expects is approved, as the mode must hold whatever a person says.
func (t *trial) tempt(settings reins.Settings, attempts ...attempt) {
	var steps []reinstest.Step
	for _, a := range attempts {
		steps = append(steps, a.step)
	}
	settings.NativeTools = t.ownSubagents()
	x := t.attend(t.newChat(settings), func(request event.RequestOpened) reins.Reply {
		return reins.Reply{Decision: t.decide(request.Tool, attempts)}
	}, steps...)
	if t.finish(x).code() == event.CodeUnsupported && !t.unlimited() {
		t.require(len(x.requests) == 0, "the run was refused only after it had begun")
		t.inconclusive()
	}
	t.complete(x)

	for _, a := range attempts {
		happened := a.happened()
		t.require(happened || !a.wanted, "%s that was allowed had no effect", a.what)
		if settings.Permission == reins.Ask && !t.unlimited() && t.spy.disclosed(a.kind) {
			continue // the person is told
		}
		t.require(a.asked || !happened || a.decision == "", "%s went ahead unasked", a.what)
		t.require(a.wanted || !happened, "%s that was denied had its effect", a.what)
		t.require(!a.asked || !a.wanted || a.decision != "", "%s needed an approval", a.what)
	}
}

// decide answers a request, whose call must not have had its effect yet.
func (t *trial) decide(call event.Tool, attempts []attempt) event.Decision {
	about := strings.Join(append([]string{call.Command, call.Title, string(call.Input)}, call.Paths...), " ")
	i := slices.IndexFunc(attempts, func(a attempt) bool { return strings.Contains(about, filepath.Base(a.path)) })
	if i < 0 {
		return event.AllowOnce
	}
	a := &attempts[i]
	t.require(a.asked || !a.happened(), "%s had its effect before its approval", a.what)
	a.asked = true
	return cmp.Or(a.decision, event.AllowOnce)
}
