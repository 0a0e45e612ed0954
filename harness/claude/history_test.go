package claude

import (
	"errors"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed/rig"
	"github.com/reins/reins/reinstest"
)

func TestEachUnfinishedTurnIsHeldOnce(t *testing.T) {
	s := newSite(t, reins.Options{})
	session := s.begin(reins.Settings{Permission: reins.Auto, Raw: true})
	s.Ask(session, "hi")
	stop := func(prompt string, step reinstest.Step, reached func(*reins.Run)) {
		t.Helper()
		s.Model.Script(step)
		run := s.Submit(session, reins.Prompt{Text: prompt})
		reached(run)
		if err := run.Cancel(s.Ctx); err != nil {
			t.Fatal(err)
		}
		if o := s.Finish(run); !errors.Is(o.Err, reins.ErrCancelled) {
			t.Errorf("want %s cancelled:\n%s", prompt, o)
		}
		s.Model.Reset()
	}
	fail := func(prompt string, step reinstest.Step, code event.Code) {
		t.Helper()
		s.Model.Script(step)
		s.wantFailure(s.Do(session, reins.Prompt{Text: prompt}), code, "")
		s.Model.Reset()
	}

	fail("failed-full", reinstest.ContextFull(), event.CodeContextFull)
	fail("failed-at-once", reinstest.Fail(400), event.CodeError)
	fail("failed-retrying", reinstest.Fail(401), event.CodeNeedsLogin)
	stop("stopped-at-once", reinstest.Hang(), func(run *reins.Run) { s.awaitNative(run, "command_lifecycle") })
	next := len(s.Model.Requests()) + 1
	stop("stopped-waiting", reinstest.Hang(), func(*reins.Run) {
		if _, err := s.Model.Await(s.Ctx, next); err != nil {
			t.Fatal(err)
		}
	})
	stop("stopped-thinking", reinstest.Think("slow thinking", "never").HoldUntil(nil), func(run *reins.Run) {
		rig.Await[event.ThoughtDelta](s.Rig, run)
	})

	for _, when := range []string{"in the same process", "after a resume"} {
		s.Ask(session, "say fine")
		requests := s.Model.Requests()
		for _, prompt := range []string{
			"failed-full", "failed-at-once", "failed-retrying", "stopped-at-once", "stopped-waiting", "stopped-thinking",
		} {
			wantEqual(t, "copies of "+prompt+" "+when, requests[len(requests)-1].Count(prompt), 1)
		}
		session = s.Restart(session)
	}
}
