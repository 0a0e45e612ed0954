package claude

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
	"github.com/reins/reins/reinstest"
)

func (s site) wantFailure(o rig.Outcome, code event.Code, text string) {
	s.t.Helper()
	if o.Code() != code || !strings.Contains(o.Err.Error(), text) {
		s.t.Errorf("want code %s with %q:\n%s", code, text, o)
	}
}

// Left alone, Claude Code tries eleven times, over three minutes.
func TestRetriesAreCutShort(t *testing.T) {
	s := newSite(t, reins.Options{Limits: reins.Limits{Retry: time.Second}})
	session := s.begin(reins.Settings{})
	for _, tc := range []struct {
		status int
		code   event.Code
		text   string
	}{{401, event.CodeNeedsLogin, "api_key_env"}, {429, event.CodeRateLimited, "429"}} {
		before := len(s.Model.Requests())
		s.Model.Script(reinstest.Fail(tc.status))
		s.wantFailure(s.Do(session, reins.Prompt{Text: "hi"}), tc.code, tc.text)
		if tries := len(s.Model.Requests()) - before; tries > 5 {
			t.Errorf("a %d was tried %d times", tc.status, tries)
		}
		s.Model.Reset()
	}
	wantEqual(t, "the answer afterwards", s.Ask(session, "say fine").Text, "fine")
	s.Model.Close()
	s.wantFailure(s.Do(session, reins.Prompt{Text: "hi"}), event.CodeError, "cannot reach "+s.Model.URL)
}

func TestStrayKeyIsReportedAndCanBeUnset(t *testing.T) {
	testbed.Real(t, New())
	t.Parallel()
	bed := testbed.New(t)
	bed.WriteFile(filepath.Join(bed.Home, ".claude/.credentials.json"), madeUpLogin)
	bed.Setenv("ANTHROPIC_API_KEY=stray", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
	r := rig.Open(t, bed, reins.Options{Drivers: []driver.Driver{New()}, Harnesses: map[string]reins.Harness{
		"inherits": {Driver: "claude"},
		"unsets":   {Driver: "claude", UnsetEnv: []string{"ANTHROPIC_API_KEY"}},
	}})
	for name, want := range map[string]string{"inherits": "ANTHROPIC_API_KEY", "unsets": "subscription"} {
		status, err := r.Probe(r.Ctx, name)
		if err != nil {
			t.Fatal(err)
		}
		wantEqual(t, "what pays for "+name, status[0].Auth, want)
	}
}

func TestSilenceAfterAToolEndsTheRun(t *testing.T) {
	s := newSite(t, reins.Options{Limits: reins.Limits{Silence: 5 * time.Second}})
	s.Model.Script(reinstest.Run("true"), reinstest.Hang())
	s.wantFailure(s.Do(s.begin(reins.Settings{Permission: reins.Auto}), reins.Prompt{Text: "go"}), event.CodeTimeout, "")
}

func TestPromptThatAHookBlocksFailsAndStaysUnsent(t *testing.T) {
	s := newSite(t, reins.Options{})
	s.writeJSON(s.home(".claude/settings.json"), object{
		"hooks": hook("UserPromptSubmit", "if grep -q PASS; then echo no secrets >&2; exit 2; fi"),
	})
	session := s.begin(reins.Settings{})
	s.Ask(session, "hi")
	o := s.Do(session, reins.Prompt{Text: "my PASSWORD"})
	s.wantFailure(o, event.CodeError, "a hook blocked")
	s.Ask(session, "hi")
	if !strings.Contains(o.Notices("harness"), "no secrets") || s.modelSaw("PASSWORD") {
		t.Errorf("want the hook's reason, and the prompt kept from the model:\n%s", o)
	}
}

func TestLostSessionIsSeededAndKeepsItsMode(t *testing.T) {
	s := newSite(t, reins.Options{})
	s.permitEverything()
	session := s.begin(reins.Settings{Permission: reins.ReadOnly, Model: "haiku"})
	s.Ask(session, "the code word is QUINCE")
	session = s.Restart(session)
	if err := os.RemoveAll(s.home(".claude/projects")); err != nil {
		t.Fatal(err)
	}

	s.Model.Script(reinstest.Write("edit", "x"))
	o := s.Ask(session, "go")
	s.wantFiles(o, "edit")
	request := s.Model.Requests()[1]
	if request.Count("QUINCE") == 0 || !strings.Contains(request.Model, "haiku") || len(rig.All[event.Notice](o)) != 1 {
		t.Errorf("model %s saw the code word %d times; want haiku to see it, and a notice:\n%s", request.Model, request.Count("QUINCE"), o)
	}
}

func TestSubagentsReportDoesNotAbortTheParentsCommand(t *testing.T) {
	s := newSite(t, reins.Options{})
	s.Model.Script(
		reinstest.Together(
			reinstest.Call("Agent", object{"description": "d", "prompt": "p", "run_in_background": true}),
			reinstest.Run("touch waiting; until [ -e go ]; do sleep 0.1; done; touch finished"),
		),
		reinstest.Run("until [ -e waiting ]; do sleep 0.1; done"), reinstest.Say("child done"),
	)
	run := s.Submit(s.begin(reins.Settings{Permission: reins.Auto, Raw: true, NativeTools: true}), reins.Prompt{Text: "go"})
	s.awaitNative(run, "task_notification")
	s.Bed.WriteFile("go", "")
	s.wantFiles(s.Finish(run), "finished", "finished")
}

func TestParallelStartsInAFreshHomeLeaveNothingRunning(t *testing.T) {
	s := newSite(t, reins.Options{})
	s.Bed.Setenv("CLAUDECODE=1") // as when Reins runs inside Claude Code
	s.Rig = s.Another()
	var runs []*reins.Run
	for range 8 {
		runs = append(runs, s.Submit(s.begin(reins.Settings{Permission: reins.Auto}), reins.Prompt{
			Text: "run (sleep 600 >/dev/null 2>&1 &); echo started",
		}))
	}
	for _, run := range runs {
		if o := s.Finish(run); o.Err != nil || len(rig.All[event.ToolCompleted](o)) != 1 {
			t.Errorf("want a command to complete:\n%s", o)
		}
	}
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	s.Bed.AwaitNoProcesses()
}
