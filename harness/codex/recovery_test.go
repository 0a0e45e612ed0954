package codex_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
	"github.com/reins/reins/reinstest"
)

func TestModelFailuresEndWithTheirCode(t *testing.T) {
	r := realRig(t, reins.Options{Limits: reins.Limits{Retry: time.Second}})
	s := r.Begin(reins.Settings{})
	for _, tt := range []struct {
		step reinstest.Step
		want event.Code
		says string
	}{
		{reinstest.Fail(429), event.CodeRateLimited, "429"},
		{reinstest.Fail(401), event.CodeNeedsLogin, "401"},
		{reinstest.Fail(403), event.CodeNeedsLogin, "403"},
		{reinstest.Fail(400), event.CodeError, "scripted failure"},
		{reinstest.Fail(500).Once(), "", ""},
		{reinstest.ContextFull(), event.CodeContextFull, "context"},
	} {
		r.Model.Script(tt.step)
		if o := r.Do(s, reins.Prompt{Text: "say hi"}); o.Code() != tt.want || o.Err != nil && !strings.Contains(o.Err.Error(), tt.says) {
			t.Errorf("want the code %q and a message with %q:\n%s", tt.want, tt.says, o)
		}
		r.Model.Reset()
	}
}

func TestDeadEndpointEndsTheRun(t *testing.T) {
	r := realRig(t, reins.Options{})
	r.Model.Close()
	if o := r.Do(r.Begin(reins.Settings{}), reins.Prompt{Text: "hi"}); o.Code() != event.CodeError || !strings.Contains(o.Err.Error(), "endpoint") {
		t.Errorf("want an error that names the endpoint:\n%s", o)
	}
}

func TestSilentModelTimesOut(t *testing.T) {
	r := realRig(t, reins.Options{Limits: reins.Limits{Silence: 3 * time.Second}})
	r.Model.Script(reinstest.Hang())
	if o := r.Do(r.Begin(reins.Settings{}), reins.Prompt{Text: "hi"}); o.Code() != event.CodeTimeout {
		t.Errorf("want a timeout:\n%s", o)
	}
}

func TestInterruptWhileThinkingOrInASubagentIsCancelled(t *testing.T) {
	r := realRig(t, reins.Options{})
	s := r.Begin(reins.Settings{NativeTools: true, Permission: reins.Auto})
	cancel := func(run *reins.Run) {
		t.Helper()
		must(t, run.Cancel(r.Ctx))
		if o := r.Finish(run); !errors.Is(o.Err, reins.ErrCancelled) {
			t.Errorf("want it cancelled:\n%s", o)
		}
	}
	r.Model.Script(reinstest.Think("slowly does it", "never").HoldUntil(nil))
	run := r.Submit(s, reins.Prompt{Text: "FIRST-PROMPT"})
	rig.Await[event.ThoughtDelta](r, run)
	cancel(run)

	sleeping := func() bool {
		return slices.ContainsFunc(r.Bed.Processes(), func(p testbed.Process) bool { return p.Command == "sleep 600" })
	}
	r.Model.Script(reinstest.Subagent("run sleep 600"))
	run = r.Submit(s, reins.Prompt{Text: "say done"})
	testbed.Await(t, "the subagent's command", sleeping)
	cancel(run)
	testbed.Await(t, "the command to end", func() bool { return !sleeping() })

	r.Ask(s, "say again")
	if last(r.Model).Count("FIRST-PROMPT") != 1 {
		t.Error("the interrupted prompt is not in the history exactly once")
	}
}

func TestSubagentsEndDoesNotAbortTheParentsCommand(t *testing.T) {
	r := realRig(t, reins.Options{})
	r.Model.Script(reinstest.Together(
		reinstest.Call("spawn_agent", `{"task_name":"w","message":"run until [ -e waiting ]; do sleep 0.1; done","fork_turns":"none"}`),
		reinstest.Run("touch waiting; until [ -e go ]; do sleep 0.1; done; touch finished"),
	))
	run := r.Submit(r.Begin(reins.Settings{NativeTools: true, Permission: reins.Auto, Raw: true}), reins.Prompt{Text: "say done"})
	for e, err := range run.Events(r.Ctx) {
		must(t, err)
		if native, ok := e.Data.(event.Native); ok && testbed.Message(native.Message).Kind() == "turn/completed" {
			break
		}
	}
	r.Bed.WriteFile("go", "")
	testbed.Await(t, "the parent's command to finish", func() bool { return r.Bed.Exists("finished") })
	if o := r.Finish(run); o.Err != nil || len(rig.All[event.ToolFailed](o)) > 0 {
		t.Errorf("want the run and its calls to complete:\n%s", o)
	}
}

func TestLostThreadIsReplacedUnderTheSameMode(t *testing.T) {
	r := realRig(t, reins.Options{})
	s := r.Begin(reins.Settings{Permission: reins.ReadOnly, Model: directModel})
	r.Ask(s, "The word is PLUM-7.")
	s = r.Restart(s)
	must(t, os.RemoveAll(userFile(r.Bed, "")))

	o := r.Ask(s, "run touch written")
	sent := last(r.Model)
	if sent.Count("The word is PLUM-7.") == 0 || sent.Model != directModel || r.Bed.Exists("written") || !strings.Contains(o.String(), "lost") {
		t.Errorf("history: %d, model: %s, written: %v\n%s", sent.Count("PLUM-7"), sent.Model, r.Bed.Exists("written"), o)
	}
}

func TestSessionsStartTogetherInAFreshHome(t *testing.T) {
	r := realRig(t, reins.Options{})
	var runs []*reins.Run
	for range 8 {
		runs = append(runs, r.Submit(r.Begin(reins.Settings{Harness: "codex"}), reins.Prompt{Text: "say up"}))
	}
	for _, run := range runs {
		if o := r.Finish(run); o.Text != "up" {
			t.Errorf("want an answer:\n%s", o)
		}
	}
}
