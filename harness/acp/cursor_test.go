package acp_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

// cursorLikeness wants authenticate if STORED says whether there is a login.
var cursorLikeness = testbed.Fake("cursor", func(p *testbed.Peer) {
	stored := os.Getenv("STORED")
	if p.Args[0] == "status" {
		p.Send(`{"isAuthenticated":` + stored + `}`)
		return
	}
	likeness{
		capabilities: `{"loadSession":true,"mcpCapabilities":{"http":true}}`,
		mode:         "plan",
		intercept: func(p *testbed.Peer, m testbed.Message) bool {
			switch {
			case m.Kind() == "authenticate":
				stored = ""
				p.Reply(m, `{}`)
			case m.Kind() == "session/new" && stored != "":
				p.Fail(m, -32000, "Authentication required")
			default:
				return false
			}
			return true
		},
		prompt: cursorActs,
	}.serve(p)
})

func cursorActs(p *testbed.Peer, verb string) string {
	switch verb {
	case "make":
		update(p, `{"sessionUpdate":"tool_call","toolCallId":"t","kind":"execute","rawInput":{"command":"make"}}`)
		result := ""
		if permitted(p, `"toolCallId":"t","kind":"execute"`) {
			result = `,"rawOutput":{"exitCode":0,"stdout":"built","stderr":""}`
		}
		update(p, `{"sessionUpdate":"tool_call_update","toolCallId":"t","status":"completed"`+result+`}`)
		say(p, "done")
		say(p, `\n\nError: RetriableError: WritableIterable is closed`)
	case "vendor":
		p.Call("cursor/update_todos", `{"todos":[{"id":"1","content":"look","status":"pending"},{"id":"2","content":"leap","status":"pending"}]}`)
		p.Call("cursor/update_todos", `{"merge":true,"todos":[{"id":"1","status":"completed"}]}`)
		say(p, p.Call("cursor/create_plan", `{"plan":"Do it"}`).Text("result.outcome.outcome")+" ")
		say(p, p.Call("cursor/ask_question", `{"questions":[{"id":"q","prompt":"Which?","options":[`+
			`{"id":"r","label":"red"},{"id":"b","label":"blue"}]}]}`).Text("result.outcome.answers.0.selectedOptionIds.0"))
	case "config":
		dir := os.Getenv("CURSOR_CONFIG_DIR")
		config, _ := os.ReadFile(filepath.Join(dir, "cli-config.json"))
		_ = os.WriteFile(filepath.Join(dir, "acp-sessions", "s"), config, 0o644)
	default:
		say(p, `\n\n`+strings.ReplaceAll(verb, "~", " "))
	}
	return ""
}

func TestSafetyCursorAsksUnderACopyOfTheUsersConfig(t *testing.T) {
	t.Parallel()
	s := studyOf(t, acp.Cursor(), cursorLikeness)
	own := filepath.Join(s.Bed.Home, ".cursor")
	s.Bed.WriteFile(filepath.Join(own, "cli-config.json"),
		`{"approvalMode": "unrestricted", "hints": true, "permissions": {"allow": ["Shell(rm)"], "deny": ["Read(.env)"]}}`)
	s.run("config", reins.Settings{Permission: reins.ReadOnly, BestEffort: true})
	const want = `{"approvalMode":"allowlist","hints":true,"permissions":{"allow":[],"deny":["Read(.env)"]},"sandbox":{"mode":"disabled"},"version":1}`
	if got := s.Bed.ReadFile(filepath.Join(own, "acp-sessions", "s")); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if o := s.run("mode", reins.Settings{Permission: reins.ReadOnly, BestEffort: true}); o.Text != "ask" {
		t.Errorf("want its read-only mode\n%s", o)
	}
	path := s.Bed.WriteFile(".cursor/cli.json", `{"permissions": {"allow": ["Shell(rm)"]}}`)
	if o := s.ask("mode"); !strings.Contains(o.Notices("leak"), path) {
		t.Errorf("the project's allow rule went unmentioned\n%s", o)
	}
}

func TestCursorRejectedCallFails(t *testing.T) {
	t.Parallel()
	s := studyOf(t, acp.Cursor(), cursorLikeness)
	if o := s.ask("make"); len(rig.All[event.ToolFailed](o)) != 1 || o.Text != "done" {
		t.Errorf("want a failed call, and an answer with no noise\n%s", o)
	}
	o := s.run("make", reins.Settings{Permission: reins.Auto})
	if calls := rig.All[event.ToolCompleted](o); len(calls) != 1 || calls[0].Output != "built" {
		t.Errorf("want the command's output\n%s", o)
	}
}

func TestCursorRequestsReachThePerson(t *testing.T) {
	t.Parallel()
	o := studyOf(t, acp.Cursor(), cursorLikeness).ask("vendor")
	plans := rig.All[event.PlanUpdated](o)
	if !strings.Contains(o.String(), "accepted") || !strings.HasSuffix(o.Text, "b") || len(plans) != 2 || len(plans[1].Steps) != 2 ||
		plans[1].Steps[0] != (event.PlanStep{Text: "look", Status: "completed"}) {
		t.Errorf("want the plan accepted, the second option and merged todos\n%s", o)
	}
}

func TestCursorFailuresThatComeAsText(t *testing.T) {
	t.Parallel()
	s := studyOf(t, acp.Cursor(), cursorLikeness)
	for text, code := range map[string]event.Code{
		"Please sign in to continue":                          event.CodeNeedsLogin,
		"Upgrade your plan to continue":                       event.CodeRateLimited,
		"Error: RetriableError: [resource_exhausted] Error":   event.CodeRateLimited,
		"Error: RetriableError: [unavailable] PING timed out": event.CodeOverloaded,
		"Error: handling is what this file lacks":             "",
	} {
		if o := s.run(strings.ReplaceAll(text, " ", "~"), reins.Settings{}); o.Code() != code {
			t.Errorf("%s: want the code %q\n%s", text, code, o)
		}
	}
}

func TestCursorAuthenticatesOnlyWithAStoredLogin(t *testing.T) {
	t.Parallel()
	for stored, want := range map[string]driver.State{"true": driver.Ready, "false": driver.NeedsLogin} {
		bed := testbed.New(t)
		bed.Setenv("STORED=" + stored)
		got := acp.Cursor().Probe(t.Context(), bed.Harness(cursorLikeness...))
		if tried := len(bed.Received("authenticate")) > 0; got.State != want || tried != (want == driver.Ready) {
			t.Errorf("got %+v and authenticate called: %t, want %s", got, tried, want)
		}
	}
}

func TestCursorConfigAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	for text, code := range map[string]event.Code{"null": "", "\ufeff{\r\n}\r\n": "", "{": event.CodeError} {
		s := studyOf(t, acp.Cursor(), cursorLikeness)
		path := s.Bed.WriteFile(filepath.Join(s.Bed.Home, ".cursor", "cli-config.json"), text)
		if o := s.run("mode", reins.Settings{}); o.Code() != code || code != "" && !strings.Contains(o.Err.Error(), path) {
			t.Errorf("%q: want the code %q, and the file named with any\n%s", text, code, o)
		}
	}
}
