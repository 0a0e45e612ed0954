package acp_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

var hermesLikeness = testbed.Fake("hermes", func(p *testbed.Peer) {
	var turns int
	var lost bool
	likeness{
		capabilities: `{"loadSession":true,"sessionCapabilities":{"resume":{}}}`,
		mode:         "dont_ask",
		intercept: func(p *testbed.Peer, m testbed.Message) bool {
			switch kind := m.Kind(); {
			case os.Getenv("LOST") == "":
			case kind == "session/resume":
				lost = true // but it answers as ever
			case kind == "session/load":
				p.Reply(m, `null`)
				return true
			case kind == "session/prompt" && lost:
				p.Reply(m, `{"stopReason":"refusal"}`)
				return true
			}
			return false
		},
		prompt: func(p *testbed.Peer, verb string) string {
			switch verb {
			case "mute":
				return ""
			case "429":
				say(p, "API call failed after 3 retries: HTTP 429: slow down")
				return ""
			case "patch":
				update(p, `{"sessionUpdate":"tool_call","toolCallId":"hub","kind":"other","title":"mcp_reins_tool_call","status":"completed"}`)
				update(p, `{"sessionUpdate":"tool_call","toolCallId":"t","kind":"edit","title":"patch (patch): ?"}`)
				permitted(p, `"toolCallId":"edit-approval-1","kind":"edit","rawInput":{"tool":"patch","arguments":{"mode":"patch"}},`+
					`"content":[{"type":"diff","path":"a, /outside","newText":"x"}]`)
				update(p, `{"sessionUpdate":"tool_call_update","toolCallId":"edit-approval-1","status":"completed"}`)
				update(p, `{"sessionUpdate":"tool_call_update","toolCallId":"t","status":"completed"}`)
			}
			say(p, "done")
			turns++
			return fmt.Sprintf(`{"stopReason":"end_turn","usage":{"inputTokens":%d,"outputTokens":%d,"totalTokens":%d}}`,
				100*turns*p.Start, 10*turns, (100*p.Start+10)*turns)
		},
	}.serve(p)
})

func TestSafetyHermesPatchShowsEachFile(t *testing.T) {
	t.Parallel()
	s := studyOf(t, acp.Hermes(), hermesLikeness)
	o := s.run("patch", reins.Settings{Allow: []string{"edit"}})
	wantGate(t, s, o, "edit a /outside")
	if calls := rig.All[event.ToolCompleted](o); len(calls) != 1 || calls[0].ID != "t" {
		t.Errorf("want one call logged, and neither the request nor the hub's\n%s", o)
	}
}

func TestSafetyHermesLosesTheVariablesThatWeakenIt(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t)
	bed.Setenv("HERMES_YOLO_MODE=1", "HERMES_ENABLE_PROJECT_PLUGINS=1")
	s := openStudy(t, bed, acp.Hermes(), reins.Harness{Command: hermesLikeness})
	if got := s.ask("$HERMES_YOLO_MODE").Text + s.ask("$HERMES_ENABLE_PROJECT_PLUGINS").Text; got != "==" {
		t.Errorf("got %q, want both unset", got)
	}
}

func TestHermesUsageIsEachTurnsOwn(t *testing.T) {
	t.Parallel()
	s := studyOf(t, acp.Hermes(), hermesLikeness)
	for i, want := range []int64{100, 100, 200} {
		if i == 2 { // a new process counts from zero, and here reaches the old total
			s.session = s.Restart(s.session)
		}
		if o := s.ask("work"); o.Usage.Input == nil || *o.Usage.Input != want || *o.Usage.Output != 10 {
			t.Errorf("turn %d: want %d tokens of input\n%s", i, want, o)
		}
	}
}

func TestHermesFailuresThatEndAsUsual(t *testing.T) {
	t.Parallel()
	s := studyOf(t, acp.Hermes(), hermesLikeness)
	wantFailure(t, s.run("mute", reins.Settings{}), event.CodeError, "no answer")
	wantFailure(t, s.run("429", reins.Settings{}), event.CodeRateLimited, "slow down")
}

func TestHermesLostSessionIsNoticed(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t)
	bed.Setenv("LOST=1")
	s := openStudy(t, bed, acp.Hermes(), reins.Harness{Command: hermesLikeness})
	s.ask("heron")
	s.Ask(s.Restart(s.session), "again")
	if prompts := bed.Received("session/prompt"); !strings.Contains(prompts[len(prompts)-1].String(), "heron") {
		t.Errorf("got %s, want the first turn handed over", prompts)
	}
	var failure error
	for _, err := range s.NativeHistory(s.Ctx, "it", bed.Dir, "s") {
		failure = err
	}
	if failure == nil {
		t.Error("the history of a lost session was read as empty")
	}
}
