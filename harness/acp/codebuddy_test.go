package acp_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

var codeBuddyLikeness = testbed.Fake("codebuddy", likeness{
	capabilities: `{"loadSession":true,"mcpCapabilities":{"http":true}}`,
	mode:         "bypassPermissions",
	prompt: func(p *testbed.Peer, verb string) string {
		used := func() {
			update(p, `{"sessionUpdate":"usage_update","used":100,"size":900,"cost":{"amount":3,"currency":"USD"},`+
				`"_meta":{"usage":{"prompt_tokens":100,"prompt_cache_hit_tokens":60,"completion_tokens":5}}}`)
		}
		switch verb {
		case "401", "429", "503":
			failure := fmt.Sprintf(`{"code":-32000,"message":"Failed","data":{"details":"the service said no","statusCode":%s}}`, verb)
			return fmt.Sprintf(`{"stopReason":"refusal","_meta":{"codebuddy.ai/errorMessage":%q}}`, failure)
		case "question":
			say(p, p.Call("_codebuddy.ai/question", `{"schema":{"questions":[`+
				`{"question":"Which?","options":[{"label":"red"},{"label":"blue"}]}]}}`).Text("result.answers.q_0"))
		case "make":
			const call = `"toolCallId":"t","_meta":{"codebuddy.ai/toolName":"Bash"}`
			update(p, `{"sessionUpdate":"tool_call",`+call+`,"title":"Bash","kind":"other","status":"in_progress","rawInput":{}}`)
			update(p, `{"sessionUpdate":"tool_call_update","toolCallId":"t","content":[{"type":"content","content":{"type":"text","text":"{comm"}}]}`)
			update(p, `{"sessionUpdate":"tool_call",`+call+`,"title":"make","kind":"execute","status":"pending"}`)
			if used(); !permitted(p, call+`,"rawInput":{"command":"make"}`) {
				return `{"stopReason":"cancelled","_meta":{"codebuddy.ai/outcome":"PERMISSION_DENIED","codebuddy.ai/errorMessage":"Permission denied"}}`
			}
		default:
			say(p, "did without")
			used()
		}
		return ""
	},
}.serve)

func TestSafetyCodeBuddyCarriesOnAfterADenial(t *testing.T) {
	t.Parallel()
	s := studyOf(t, acp.CodeBuddy(), codeBuddyLikeness)
	o := s.ask("make")
	wantGate(t, s, o, "shell make")
	if o.Text != "did without" || len(rig.All[event.ToolFailed](o)) != 1 || len(rig.All[event.ToolDelta](o)) != 0 {
		t.Errorf("want one failed call with no output, and then an answer\n%s", o)
	}
	if u := o.Usage; u.Input == nil || *u.Input != 80 || *u.CacheRead != 120 || *u.Output != 10 || u.CostUSD != nil {
		t.Errorf("want the usage of both requests, and no cost\n%s", o)
	}
}

func TestSafetyCodeBuddyPromisesNoShellWithoutARuleAgainstIt(t *testing.T) {
	t.Parallel()
	s := studyOf(t, acp.CodeBuddy(), codeBuddyLikeness)
	path := s.Bed.WriteFile(".codebuddy/settings.json", `{"permissions": {"allow": ["Bash(git:*)"]}}`)
	wantFailure(t, s.run("mode", reins.Settings{Permission: reins.NoShell}), event.CodeUnsupported, path)
	s.Bed.WriteFile(path, `{"permissions": {"allow": ["WebFetch"]}}`)
	if o := s.run("make", reins.Settings{Permission: reins.NoShell}); o.Text != "did without" {
		t.Errorf("want the command denied\n%s", o)
	}
}

func TestSafetyCodeBuddyEndpointGetsNoKeyOfTheUsers(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t)
	bed.Setenv("CODEBUDDY_API_KEY=mine", "CODEBUDDY_AUTH_TOKEN=mine")
	s := openStudy(t, bed, acp.CodeBuddy(), reins.Harness{Command: codeBuddyLikeness, Endpoint: reins.Endpoint{URL: "http://127.0.0.1:1"}})
	for variable, want := range map[string]string{"API_KEY": "=none", "AUTH_TOKEN": "=", "BASE_URL": "=http://127.0.0.1:1/v1"} {
		if got := s.ask("$CODEBUDDY_" + variable).Text; got != want {
			t.Errorf("got %s%s, want %s", variable, got, want)
		}
	}
	path := bed.WriteFile(filepath.Join(bed.Home, ".codebuddy", "settings.json"), `{"env": {"CODEBUDDY_API_KEY": "mine"}}`)
	wantFailure(t, s.Do(s.Restart(s.session), reins.Prompt{Text: "mode"}), event.CodeUnsupported, path)
}

func TestCodeBuddyRefusalIsAFailedRequest(t *testing.T) {
	t.Parallel()
	s := studyOf(t, acp.CodeBuddy(), codeBuddyLikeness)
	for status, code := range map[string]event.Code{"401": event.CodeNeedsLogin, "429": event.CodeRateLimited, "503": event.CodeOverloaded} {
		wantFailure(t, s.run(status, reins.Settings{}), code, "the service said no")
	}
	if o := s.ask("question"); !strings.HasSuffix(o.Text, "blue") {
		t.Errorf("its question went unanswered\n%s", o)
	}
}
