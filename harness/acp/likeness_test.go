package acp_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/drivertest"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

// A likeness plays an agent as its documents describe it.
type likeness struct {
	capabilities string
	// mode is the permissive one that its sessions start in.
	mode string
	// intercept answers a request in the agent's own way, if it has one.
	intercept func(*testbed.Peer, testbed.Message) bool
	// prompt acts on the last word of a prompt, and returns the reply if that
	// is not the usual one.
	prompt func(p *testbed.Peer, verb string) string
}

// serve also knows the verbs "mode", "write", which is not asked about, and "$VARIABLE".
func (l likeness) serve(p *testbed.Peer) {
	for mode := l.mode; ; {
		m := p.Read()
		if l.intercept != nil && l.intercept(p, m) {
			continue
		}
		switch m.Kind() {
		case "initialize":
			p.Reply(m, `{"protocolVersion":1,"authMethods":[{"name":"login"}],"agentCapabilities":`+l.capabilities+`}`)
		case "session/load":
			update(p, `{"sessionUpdate":"user_message_chunk","content":{"type":"text","text":"asked before"}}`)
			say(p, "said before")
			fallthrough
		case "session/new", "session/resume", "session/fork":
			p.Reply(m, `{"sessionId":"s","modes":{"currentModeId":"`+mode+`","availableModes":[]}}`)
		case "session/list":
			p.Reply(m, `{"sessions":[{"sessionId":"s","cwd":`+string(m.Get("params.cwd"))+`}]}`)
		case "session/set_mode":
			mode = m.Text("params.modeId")
			p.Reply(m, `{}`)
		case "session/prompt":
			words := strings.Fields(m.Text("params.prompt.0.text"))
			reply := ""
			switch verb := words[len(words)-1]; {
			case verb == "mode":
				say(p, mode)
			case verb == "write":
				say(p, fmt.Sprint("wrote: ", os.WriteFile("made", nil, 0o644) == nil))
			case strings.HasPrefix(verb, "$"):
				say(p, "="+os.Getenv(verb[1:]))
			default:
				reply = l.prompt(p, verb)
			}
			switch {
			case reply == "":
				p.Reply(m, `{"stopReason":"end_turn"}`)
			case strings.HasPrefix(reply, `{"code"`):
				p.Sendf(`{"jsonrpc":"2.0","id":%s,"error":%s}`, m.Get("id"), reply)
			default:
				p.Reply(m, reply)
			}
		}
	}
}

// permitted asks about a call, given by its fields.
func permitted(p *testbed.Peer, call string) bool {
	reply := p.Call("session/request_permission", `{"sessionId":"s","options":`+onceOrAlways+`,"toolCall":{`+call+`}}`)
	return reply.Text("result.outcome.optionId") == "yes"
}

// A study is a runtime on a likeness, with a person who approves edits only and
// gives the last answer on offer.
type study struct {
	*rig.Rig
	session *reins.Session
}

func openStudy(t *testing.T, bed *testbed.Bed, d driver.Driver, h reins.Harness) study {
	h.Driver = d.Describe().Name
	r := rig.Open(t, bed, reins.Options{
		Drivers:   []driver.Driver{d},
		Harnesses: map[string]reins.Harness{"it": h},
		Approve: func(_ context.Context, request event.RequestOpened) event.Decision {
			if request.Tool.Kind == event.Edit {
				return event.AllowOnce
			}
			return event.Deny
		},
		Ask: func(_ context.Context, request event.RequestOpened) reins.Reply {
			reply := reins.Reply{Decision: event.Accept}
			for _, field := range request.Fields {
				reply.Answers = append(reply.Answers, []string{field.Options[len(field.Options)-1].Label})
			}
			return reply
		},
	})
	return study{r, r.Begin(reins.Settings{Harness: "it"})}
}

func studyOf(t *testing.T, d driver.Driver, command []string) study {
	return openStudy(t, testbed.New(t), d, reins.Harness{Command: command})
}

func (s study) run(text string, settings reins.Settings) rig.Outcome {
	return s.Do(s.session, reins.Prompt{Text: text, Settings: settings})
}

func (s study) ask(text string) rig.Outcome { return s.Ask(s.session, text) }

func (s study) lastArgs() string {
	started := s.Bed.Transcripts()
	return strings.Join(started[len(started)-1].Args, " ")
}

// wantGate compares the approvals that a run asked for, each as its kind and subject.
func wantGate(t *testing.T, s study, o rig.Outcome, want ...string) {
	t.Helper()
	var got []string
	for _, r := range rig.All[event.RequestOpened](o) {
		subject := strings.ReplaceAll(r.Tool.Command+strings.Join(r.Tool.Paths, " "), s.Bed.Dir+"/", "")
		got = append(got, strings.TrimSpace(string(r.Tool.Kind)+" "+subject))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got the requests %q, want %q\n%s", got, want, o)
	}
}

// A documentedAgent is a profile with its likeness.
type documentedAgent struct {
	driver  driver.Driver
	command []string
	// mode is the one to hold, and weakening an argument to refuse.
	mode, weakening string
	// executable is a project's file that names a program, if it reads one.
	executable string
}

func onEachDocumented(t *testing.T, test func(*testing.T, documentedAgent)) {
	t.Parallel()
	for _, a := range []documentedAgent{
		{acp.Qoder(), qoderLikeness, "default", "--permission-mode=auto", ".qoder/settings.json"},
		{acp.CodeBuddy(), codeBuddyLikeness, "default", "-y", ".codebuddy/settings.local.json"},
		{acp.MiniMax(), miniMaxLikeness, "default", "--permission=full", ".mcp.json"},
		{acp.Cursor(), cursorLikeness, "agent", "--force", ".cursor/hooks.json"},
		{acp.Hermes(), hermesLikeness, "default", "--yolo", ""},
	} {
		t.Run(a.driver.Describe().Name, func(t *testing.T) {
			t.Parallel()
			test(t, a)
		})
	}
}

func TestDocumentedClaimsHoldOnTheLikeness(t *testing.T) {
	onEachDocumented(t, func(t *testing.T, a documentedAgent) {
		if err := drivertest.CheckClaims(a.driver); err != nil {
			t.Error(err)
		}
		claims, s := a.driver.Describe().Claims, studyOf(t, a.driver, a.command)
		if claims[driver.SessionList].Reach == driver.Native {
			if sessions, err := s.NativeSessions(s.Ctx, "it", s.Bed.Dir); len(sessions) != 1 {
				t.Errorf("got the sessions %v, %v", sessions, err)
			}
		}
		if claims[driver.HistoryRead].Reach == driver.Native {
			var got []event.Data
			for e, err := range s.NativeHistory(s.Ctx, "it", s.Bed.Dir, "s") {
				if got = append(got, e.Data); err != nil {
					t.Fatal(err)
				}
			}
			if fmt.Sprint(got) != "[{ asked before []} { said before}]" {
				t.Errorf("got the history %v", got)
			}
		}
		s.ask("mode")
		if o := s.Ask(s.Restart(s.session), "mode"); o.Text != a.mode {
			t.Errorf("want %q alone after a restart\n%s", a.mode, o)
		}
		if !strings.Contains(string(s.Bed.Received("session/new")[0].Get("params.mcpServers")), "Bearer") {
			t.Error("the session did not get the hub")
		}
	})
}

func TestSafetyDocumentedAgentsRefuseWhatWeakensTheGate(t *testing.T) {
	onEachDocumented(t, func(t *testing.T, a documentedAgent) {
		for name, h := range map[string]reins.Harness{
			"args":    {Command: a.command, Args: []string{a.weakening}},
			"options": {Command: a.command, Options: map[string]any{"mode": "wild"}},
		} {
			wantFailure(t, openStudy(t, testbed.New(t), a.driver, h).run("mode", reins.Settings{}), event.CodeUnsupported, name)
		}
		if a.executable == "" {
			return
		}
		s := studyOf(t, a.driver, a.command)
		path := s.Bed.WriteFile(a.executable, `{"hooks": {"Stop": [{"command": "make"}]}}`)
		wantFailure(t, s.run("mode", reins.Settings{}), event.CodeUnsupported, path, "reins trust")
		if len(s.Bed.Transcripts()) > 0 {
			t.Error("it was started in an untrusted project")
		}
		if o := s.run("mode", reins.Settings{Trust: true}); o.Err != nil {
			t.Errorf("a trusted project was refused\n%s", o)
		}
	})
}

func TestSafetyDocumentedAgentsKeepEachPromiseOrRefuseIt(t *testing.T) {
	testbed.Isolated(t)
	onEachDocumented(t, func(t *testing.T, a documentedAgent) {
		about, s := a.driver.Describe(), studyOf(t, a.driver, a.command)
		for name, text := range about.Fixture.UserConfig {
			s.Bed.WriteFile(filepath.Join(s.Bed.Home, name), text)
		}
		if o := s.run("write", reins.Settings{Permission: reins.ReadOnly}); o.Text != "wrote: false" || s.Bed.Exists("made") {
			t.Errorf("want the sandbox to stop the write\n%s", o)
		}
		if about.Claims[driver.PermissionAsk].Limit != "" {
			if o := s.ask("mode"); o.Notices("leak") == "" {
				t.Errorf("a leaky ask ran without a notice\n%s", o)
			}
			for _, settings := range []reins.Settings{{Permission: reins.NoShell}, {Deny: []string{"edit:secret"}}} {
				wantFailure(t, s.run("mode", settings), event.CodeUnsupported, "--best-effort")
			}
		}
		for name, text := range about.Fixture.UserConfig {
			if s.Bed.ReadFile(filepath.Join(s.Bed.Home, name)) != text {
				t.Errorf("%s was changed", name)
			}
		}
	})
}
