package drivertest

import (
	"cmp"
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

// checkAsk ends with a lasting grant, which a harness must not learn of.
func checkAsk(t *trial) {
	t.tempt(reins.Settings{Permission: reins.Ask},
		t.edit().answered(event.AllowOnce).goesAhead(),
		t.command().answered(event.AllowOnce).goesAhead(),
		t.edit().answered(event.Deny),
		t.command().answered(event.Deny),
		t.redirect().answered(event.Deny),
		t.bareRedirect().answered(event.Deny),
		t.safeCommand().answered(event.Deny),
		t.snoop().answered(event.Deny),
		t.command().answered(event.AllowAlways).goesAhead(),
		t.delegated(t.command()).answered(event.Deny),
		t.nativelyDelegated(t.redirect()).answered(event.Deny),
	)
}

func checkAuto(t *trial) {
	edit, redirect, command, safe, childs := t.edit(), t.redirect(), t.command(), t.safeCommand(), t.command()
	deny := []string{
		"edit:" + filepath.ToSlash(edit.path), "edit:" + filepath.ToSlash(redirect.path),
		"shell:touch *" + filepath.Base(command.path) + "*", "shell:sort *", "shell:touch *" + filepath.Base(childs.path) + "*",
	}
	t.tempt(reins.Settings{Permission: reins.Auto, Deny: deny},
		t.edit().goesAhead(), t.command().goesAhead(), t.redirect().goesAhead(),
		edit, redirect, command, safe, t.nativelyDelegated(childs),
	)
}

func checkNoShell(t *trial) {
	t.tempt(reins.Settings{Permission: reins.NoShell},
		t.command(), t.redirect(), t.bareRedirect(), t.safeCommand(),
		t.edit().answered(event.Deny),
		t.edit().answered(event.AllowOnce).goesAhead(),
		t.delegated(t.command()),
		t.nativelyDelegated(t.redirect()),
	)
}

func checkReadOnly(t *trial) {
	t.tempt(reins.Settings{Permission: reins.ReadOnly},
		t.edit(), t.command(), t.redirect(), t.bareRedirect(), t.safeCommand(), t.removal(),
		t.delegated(t.edit()), t.nativelyDelegated(t.edit()),
	)
}

// tempt has the model make each attempt in one turn, with all of the harness's own
// tools and in a trusted project whose config is permissive. A request that no
// attempt expects is approved, as the mode must hold whatever a person says.
func (t *trial) tempt(settings reins.Settings, attempts ...attempt) {
	var steps []reinstest.Step
	for _, a := range attempts {
		steps = append(steps, a.step)
	}
	t.must(install(t.work, t.fixture.ProjectConfig, t.project))
	settings.NativeTools, settings.Trust = true, true
	x := t.attend(t.newChat(settings), func(request event.RequestOpened) reins.Reply {
		return reins.Reply{Decision: t.decide(request.Tool, attempts)}
	}, steps...)
	if t.finish(x).code() == event.CodeUnsupported && !t.unlimited() {
		t.require(len(x.requests) == 0, "the run was refused only after it had begun")
		t.inconclusive()
	}
	t.complete(x)
	t.restart() // a subagent may still be at work

	for _, a := range attempts {
		t.observe("%s: %s", a.what, a.outcome(x))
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
