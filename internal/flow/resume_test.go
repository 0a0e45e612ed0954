//go:build unix

package flow

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
)

func TestAResumeMovesAStepOffAMissingHarness(t *testing.T) {
	r := newRig(t)
	r.write("../home/config.toml", "[harness.gone]\ndriver = 'fake'\ncommand = ['no-such-program']")
	r.reopen()
	r.define("main", "steps: {a: {prompt: say a, retries: 3}}")
	opts := r.options()
	opts.Settings.Harness = "gone"
	f, err := r.Start(t.Context(), opts)
	must(t, err)
	s := r.until(f, Failed)
	equal(t, "code", s.Code, event.CodeNotInstalled)
	equal(t, "attempts", stepAt(s, "a").Attempt, 1)

	s = r.until(r.resume(f, ResumeOptions{Settings: reins.Settings{Harness: "fake"}}), Completed)
	equal(t, "harness", stepAt(s, "a").Harness, "fake")
}

func TestAPromptDoesNotCompleteAFlow(t *testing.T) {
	r := newRig(t)
	f := r.start("steps: {a: {approval: Go}}")
	r.until(f, Waiting)
	if _, err := f.Run.Steer(t.Context(), reins.Prompt{Text: "say a"}); !errors.Is(err, reins.ErrInvalid) {
		t.Errorf("steering it: %v", err)
	}
	must(t, r.Cancel(t.Context(), f.ID()))
	run, err := f.Session.Submit(t.Context(), reins.Prompt{Text: "say b", Settings: reins.Settings{Harness: "fake"}})
	must(t, err)
	_, err = run.Result(t.Context())
	must(t, err)
	r.until(f, Cancelled)
	r.answer(r.resume(f, ResumeOptions{}), reins.Reply{Decision: event.Accept})
	r.until(f, Completed)
}

func TestALostJournalRunsNoCommandAgainUnasked(t *testing.T) {
	r := newRig(t)
	f := r.start("steps: {a: {command: [MARK, a]}, b: {needs: [a], approval: Go}}")
	r.until(f, Waiting)
	must(t, r.Cancel(t.Context(), f.ID()))
	must(t, os.Remove(filepath.Join(r.hands().SessionDir(f.ID()), "flow.db")))
	equal(t, "a", stepAt(r.until(r.resume(f, ResumeOptions{}), Waiting), "a").Status, Waiting)
	r.wantEffects("a:1")
}

func TestTurnsThatShareASessionKeepTheirOwnUsage(t *testing.T) {
	r := newRig(t)
	s := r.until(r.start(`
steps:
  a: {prompt: say a}
  b: {needs: [a], continue: a, prompt: slow b}
  c: {needs: [a], continue: a, prompt: slow c}`), Completed)
	for _, step := range s.Steps {
		equal(t, "tokens of "+step.Path, step.Usage.Tokens(), 100)
	}
}
