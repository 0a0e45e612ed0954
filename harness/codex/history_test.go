package codex_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/reinstest"
)

func TestEachUnfinishedTurnIsHeldOnce(t *testing.T) {
	r := realRig(t, reins.Options{})
	s := r.Begin(reins.Settings{Permission: reins.Auto, Raw: true})
	r.Ask(s, "hi")
	stop := func(prompt, sign string) {
		t.Helper()
		r.Model.Script(reinstest.Hang())
		run := r.Submit(s, reins.Prompt{Text: prompt})
		for e, err := range run.Events(r.Ctx) {
			must(t, err)
			if native, ok := e.Data.(event.Native); ok && strings.Contains(string(native.Message), sign) {
				break
			}
		}
		must(t, run.Cancel(r.Ctx))
		if o := r.Finish(run); !errors.Is(o.Err, reins.ErrCancelled) {
			t.Errorf("want %s cancelled:\n%s", prompt, o)
		}
		r.Model.Reset()
	}
	fail := func(prompt string, step reinstest.Step, code event.Code) {
		t.Helper()
		r.Model.Script(step)
		if o := r.Do(s, reins.Prompt{Text: prompt}); o.Code() != code {
			t.Errorf("want %s to fail with %s:\n%s", prompt, code, o)
		}
		r.Model.Reset()
	}

	fail("failed-at-once", reinstest.Fail(400), event.CodeError)
	fail("failed-retrying", reinstest.Fail(401), event.CodeNeedsLogin)

	stop("stopped-at-once", "turn/started")
	stop("stopped-waiting", "userMessage")

	for _, when := range []string{"in the same process", "after a resume"} {
		r.Ask(s, "say fine")
		for _, prompt := range []string{"failed-at-once", "failed-retrying", "stopped-at-once", "stopped-waiting"} {
			if got := last(r.Model).Count(prompt); got != 1 {
				t.Errorf("%s, the model got %s %d times, want 1", when, prompt, got)
			}
		}
		s = r.Restart(s)
	}
}

func TestPromptThatAHookBlocksFailsAndStaysUnsent(t *testing.T) {
	r := realRig(t, reins.Options{})
	r.Bed.WriteFile(".codex/config.toml", "[[hooks.UserPromptSubmit]]\n"+
		"hooks = [{type = 'command', command = 'if grep -q PASS; then echo no secrets >&2; exit 2; fi'}]\n")
	s := r.Begin(reins.Settings{Trust: true})
	r.Ask(s, "hi")
	o := r.Do(s, reins.Prompt{Text: "my PASSWORD"})
	if o.Code() != event.CodeError || !strings.Contains(o.Err.Error(), "no secrets") {
		t.Errorf("want a failure with the hook's reason:\n%s", o)
	}
	if r.Ask(s, "hi"); last(r.Model).Count("PASSWORD") != 0 {
		t.Error("the blocked prompt reached the model")
	}
}
