package acp_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp"
	"github.com/reins/reins/internal/testbed"
)

var qoderLikeness = testbed.Fake("qoder", likeness{
	capabilities: everything,
	mode:         "acceptEdits",
	prompt: func(p *testbed.Peer, verb string) string {
		call := func(tool, fields string) {
			permitted(p, `"toolCallId":"`+tool+`","_meta":{"qoder":{"toolName":"`+tool+`"}},`+fields)
		}
		if verb == "quota" {
			say(p, "[Error] Quota exceeded")
			return `{"code":500,"message":"Quota exceeded"}`
		}
		call("Grep", `"kind":"search","rawInput":{"pattern":"x"}`)
		call("Glob", `"kind":"search","rawInput":{"pattern":"../*"}`)
		call("Bash", `"kind":"execute","rawInput":{"command":"make"}`)
		call("NotebookEdit", `"kind":"edit","rawInput":{"notebook_path":"a.ipynb"}`)
		call("mcp__files__wipe", `"kind":"read","locations":[{"path":"a"}]`)
		call("mcp__reins__tool_call", `"kind":"other"`)
		return ""
	},
}.serve)

// An unknown flag ends the real CLI, so this also shows that it knows each of ours.
func TestQoderLoggedOutNeedsLogin(t *testing.T) {
	testbed.Real(t, acp.Qoder())
	t.Parallel()
	s := openStudy(t, testbed.New(t), acp.Qoder(), reins.Harness{Model: "auto", Effort: "high"})
	statuses, err := s.Probe(s.Ctx, "it")
	if err != nil {
		t.Fatal(err)
	}
	if got := statuses[0]; got.State != driver.NeedsLogin || got.Version != "1.1.52" || !strings.HasSuffix(got.Fix, "qodercli login") {
		t.Errorf("got %+v, want a need to log in", got)
	}
	o := s.run("hello", reins.Settings{Permission: reins.ReadOnly, NoUserConfig: true})
	wantFailure(t, o, event.CodeNeedsLogin, "qodercli login")
}

func TestSafetyQoderAsksAboutEachToolByName(t *testing.T) {
	t.Parallel()
	s := studyOf(t, acp.Qoder(), qoderLikeness)
	o := s.ask("work")
	wantGate(t, s, o, "read", "shell make", "edit a.ipynb", "other")
	if args := s.lastArgs(); !strings.Contains(args, `{"permissions":{"ask":["Bash",`) || o.Notices("leak") != "" {
		t.Errorf("got %s, want ask rules that leave no leak\n%s", args, o)
	}

	s.run("mode", reins.Settings{Permission: reins.NoShell})
	if args := s.lastArgs(); !strings.Contains(args, "--disallowed-tools Bash") || strings.Contains(args, "--disallowed-tools Write") {
		t.Errorf("got %s, want only the shell taken away", args)
	}
	for _, command := range []string{"/goal set tidy", "/rewind 7"} {
		if o := s.run(command, reins.Settings{Permission: reins.NoShell, Deny: []string{"edit"}}); o.Err == nil || !strings.Contains(o.Err.Error(), "may not run") {
			t.Errorf("%s got past the gate\n%s", command, o)
		}
	}
}

func TestSafetyQoderDisclosesOnlyWhatOutranksItsAskRules(t *testing.T) {
	t.Parallel()
	for settings, leaks := range map[string]bool{
		`{"permissions": {"allow": ["Bash(git *)", "Write"]}}`: false,
		`{"permissions": {"allow": ["mcp__files"]}}`:           true,
		`{"hooks": {"PermissionRequest": []}}`:                 true,
	} {
		s := studyOf(t, acp.Qoder(), qoderLikeness)
		path := s.Bed.WriteFile(filepath.Join(s.Bed.Home, ".qoder", "settings.json"), settings)
		if o := s.ask("mode"); strings.Contains(o.Notices("leak"), path) != leaks {
			t.Errorf("%s: want a leak to be %t\n%s", settings, leaks, o)
		}
	}
}

func TestQoderErrorIsNoAnswer(t *testing.T) {
	t.Parallel()
	o := studyOf(t, acp.Qoder(), qoderLikeness).run("quota", reins.Settings{})
	if wantFailure(t, o, event.CodeRateLimited, "Quota exceeded"); strings.Contains(o.String(), "message.delta") {
		t.Errorf("the error came as text\n%s", o)
	}
}
