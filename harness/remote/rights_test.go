//go:build unix

package remote_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/claude"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
	"github.com/reins/reins/reinstest"
)

// asker is an ACP agent that asks about each call in the last line of its prompt,
// which is a JSON list, and says what it was told.
var asker = testbed.Fake("asker", func(p *testbed.Peer) {
	for {
		switch m := p.Read(); m.Kind() {
		case "initialize":
			p.Reply(m, `{"protocolVersion":1}`)
		case "session/new":
			p.Reply(m, `{"sessionId":"s"}`)
		case "session/prompt":
			var request struct {
				Params struct{ Prompt []struct{ Text string } }
			}
			_ = m.Decode(&request)
			text := request.Params.Prompt[len(request.Params.Prompt)-1].Text
			var calls []json.RawMessage
			_ = json.Unmarshal([]byte(text[strings.LastIndex(text, "\n")+1:]), &calls)
			var told []string
			for _, call := range calls {
				told = append(told, p.Call("session/request_permission", `{"sessionId":"s","toolCall":`+string(call)+`,"options":[`+
					`{"optionId":"yes","name":"yes","kind":"allow_once"},{"optionId":"no","name":"no","kind":"reject_once"}]}`).Text("result.outcome.optionId"))
			}
			p.Notify("session/update", `{"sessionId":"s","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"`+strings.Join(told, " ")+`"}}}`)
			p.Reply(m, `{"stopReason":"end_turn"}`)
		}
	}
})

func shell(command string) string {
	return `{"toolCallId":"` + rand.Text() + `","kind":"execute","rawInput":{"command":"` + command + `"}}`
}

func edit(path string) string {
	return `{"toolCallId":"` + rand.Text() + `","kind":"edit","locations":[{"path":"` + path + `"}]}`
}

func calls(each ...string) string { return "[" + strings.Join(each, ",") + "]" }

// newAskers returns a pair with the asker on both sides.
func newAskers(t *testing.T, farConfig string) *pair {
	t.Parallel()
	return newPair(t, farConfig+"\nharness.agent = { driver = 'acp', command = ['"+strings.Join(asker, "', '")+"'] }\n", func(opts *reins.Options, _ *driver.Remote) {
		opts.Harnesses["local"] = reins.Harness{Driver: "acp", Command: asker}
	})
}

// expect runs calls with nobody to ask, so that one that would ask is told no.
func (p *pair) expect(s *reins.Session, settings reins.Settings, want string, each ...string) rig.Outcome {
	p.t.Helper()
	o := p.Do(s, reins.Prompt{Text: calls(each...), Settings: settings})
	if o.Text != want {
		p.t.Errorf("got %q, want %q\n%s", o.Text, want, o)
	}
	return o
}

func TestSafetyTheFarSideWidensNothing(t *testing.T) {
	p := newAskers(t, "permission = 'auto'\nallow = ['shell:make *']\nsafe_commands = ['sort *']")
	own := p.there.Begin(reins.Settings{Harness: "agent", Permission: reins.Ask})
	run := p.there.Submit(own, reins.Prompt{Text: calls(shell("touch x")), Wait: true})
	must(t, own.Answer(p.Ctx, rig.Await[event.RequestOpened](p.there, run).ID, reins.Reply{Decision: event.AllowAlways}))
	p.there.Finish(run)

	o := p.expect(p.begin(), reins.Settings{Allow: []string{"shell:go *"}}, "no no no yes yes",
		shell("make all"), shell("sort a"), shell("touch x"), shell("go vet"), shell("pwd"))
	if o.Denied != 3 {
		t.Errorf("got %d requests that nobody answered, want 3", o.Denied)
	}
}

func TestSafetyDenyRulesOfBothSidesHoldOnTheFarFiles(t *testing.T) {
	p := newAskers(t, "deny = ['edit:theirs']")
	must(t, os.Symlink("secret", p.far.Path("alias")))
	settings := reins.Settings{Permission: reins.Auto, BestEffort: true, Deny: []string{"edit:secret", "edit:" + p.Bed.Path("by-full-path")}}
	p.expect(p.begin(), settings, "no no no no yes",
		edit(p.far.Path("secret")), edit("alias"), edit(p.far.Path("by-full-path")), edit("theirs"), edit("other"))
}

func TestSafetyAPromiseThatTheFarHarnessCannotKeepRefusesTheRun(t *testing.T) {
	p := newAskers(t, "")
	failedWith(t, p.Do(p.begin(), reins.Prompt{Text: calls(), Settings: reins.Settings{Permission: reins.NoShell}}),
		event.CodeUnsupported, "cannot keep the permission mode no-shell")
}

func TestSafetyAGrantHoldsThereAndStaysThere(t *testing.T) {
	p := newAskers(t, "")
	s := p.begin()
	grant := func(harness, command string) {
		t.Helper()
		run := p.Submit(s, reins.Prompt{Text: calls(shell(command), shell(command)), Wait: true, Settings: reins.Settings{Harness: harness}})
		must(t, s.Answer(p.Ctx, rig.Await[event.RequestOpened](p.Rig, run).ID, reins.Reply{Decision: event.AllowAlways}))
		if o := p.Finish(run); o.Text != "yes yes" || len(rig.All[event.RequestOpened](o)) != 1 {
			t.Fatalf("want both calls allowed by one request\n%s", o)
		}
	}
	grant("local", "touch here")
	grant("box", "touch there")
	both := []string{shell("touch here"), shell("touch there")}
	p.expect(s, reins.Settings{Harness: "box"}, "yes yes", both...)
	p.expect(s, reins.Settings{Harness: "local"}, "yes no", both...)
	_, err := p.Distrust(p.Ctx, p.Bed.Dir)
	must(t, err)
	p.expect(s, reins.Settings{Harness: "box"}, "no no", both...)
}

func TestAnAnswerGivenThereClosesTheRequestHere(t *testing.T) {
	p := newAskers(t, "")
	run := p.Submit(p.begin(), reins.Prompt{Text: calls(shell("touch x")), Wait: true})
	asked := rig.Await[event.RequestOpened](p.Rig, run)
	requests, err := p.farSession().Requests(p.Ctx)
	must(t, err)
	must(t, p.farSession().Answer(p.Ctx, requests[0].ID, reins.Reply{Decision: event.Deny, Reason: "not today"}))
	o := p.Finish(run)
	if got := rig.All[event.RequestResolved](o); len(got) != 1 || got[0].ID != asked.ID || got[0].Decision != event.Deny || got[0].Reason != "not today" {
		t.Errorf("want the request closed as it was there\n%s", o)
	}
}

func TestTheFilesAreTheFarSides(t *testing.T) {
	t.Parallel()
	p := newPair(t, loadConfig(t))
	p.Bed.WriteFile("AGENTS.md", "rule-of-this-side")
	p.far.WriteFile("AGENTS.md", "rule-of-that-side")
	s := p.begin()
	o := p.Do(s, reins.Prompt{Text: "say it back", Attachments: []reins.Attachment{{Name: "notes.txt", Data: []byte("hello")}}})
	mentions(t, o.Text, "rule-of-that-side")
	if got := rig.All[event.MessageUser](p.farLog())[0].Attachments; len(got) != 1 || got[0].Name != "notes.txt" || got[0].Size != 5 {
		t.Errorf("the far side got the attachments %+v, want notes.txt", got)
	}
	mentions(t, o.Notices("remote"), p.far.Dir, "none of this one's")
	if strings.Contains(o.Text, "rule-of-this-side") || strings.Contains(o.Text, p.Bed.ReinsHome) {
		t.Errorf("the far harness was told of this side's files: %s", o.Text)
	}

	run := p.Submit(s, reins.Prompt{Text: "orphan " + p.far.Path("made-there")})
	rig.Await[event.MessageDelta](p.Rig, run)
	p.Bed.WriteFile("edited-meanwhile", "by the person")
	must(t, run.Cancel(p.Ctx))
	o = p.Finish(run)
	mentions(t, o.Notices("remote"), "made-there (added)")
	if changed := rig.All[event.FilesChanged](o); len(changed) > 0 {
		t.Errorf("the run is said to have changed %+v here", changed)
	}

	must(t, p.Bed.Command("git", "commit", "--allow-empty", "-m", "first").Run())
	isolated, err := p.NewSession(p.Ctx, reins.SessionOptions{Dir: p.Bed.Dir, Worktree: true, Settings: reins.Settings{Harness: "box"}})
	must(t, err)
	failedWith(t, p.Do(isolated, reins.Prompt{Text: "echo hi"}), event.CodeUnsupported, "worktree")
}

func TestTheModelIsToldThatTurnsWereDoneElsewhere(t *testing.T) {
	t.Parallel()
	p := newPair(t, loadConfig(t))
	s := p.begin()
	p.Ask(s, "first")
	mentions(t, p.Do(s, reins.Prompt{Text: "second", Settings: reins.Settings{Harness: "local"}}).Text, "done on another machine")
}

func TestSafetyNoHarnessInheritsTheToken(t *testing.T) {
	t.Parallel()
	p := newPair(t, loadConfig(t), func(opts *reins.Options, _ *driver.Remote) {
		opts.Harnesses["local"] = reins.Harness{Driver: "acp", Command: []string{"sh", "-c", `env > inherited; exec "$0"`, testbed.Loadagent(t)[0]}}
	})
	p.Ask(p.Begin(reins.Settings{Harness: "local"}), "echo hi")
	mentions(t, p.Bed.ReadFile("inherited"), "HOME=")
	mentions(t, strings.Join(backstage.HandsOf(p.Runtime).Environ(), " "), "HOME=") // which MCP servers, git and the commands of flows get
}

func TestAFarRateLimitMovesTheRunAndCoolsTheHarness(t *testing.T) {
	testbed.Real(t, claude.New())
	t.Parallel()
	model := reinstest.NewServer()
	t.Cleanup(model.Close)
	p := newPair(t, "harness.agent = { driver = 'claude', endpoint = { url = '"+model.URL+"' } }")
	model.Script(reinstest.Fail(http.StatusTooManyRequests).RetryAfter(50 * time.Second))
	o := p.Do(p.begin(), reins.Prompt{Text: "echo carried on", Settings: reins.Settings{Fallback: []string{"local"}, BestEffort: true}})
	if moves := rig.All[event.HarnessSwitched](o); o.Err != nil || len(moves) != 1 || moves[0].Cause != event.CodeRateLimited {
		t.Fatalf("want one move for a rate limit\n%s", o)
	}
	statuses, err := p.Probe(p.Ctx, "box")
	must(t, err)
	if c := statuses[0].Cooldown; c == nil || c.Estimated {
		t.Errorf("got the cool-down %+v, want the one that the far side was told", c)
	}
}

// An unknown ACP agent is said to run the project's hooks, unless it is trusted to.
func TestSafetyTrustTakesBothSides(t *testing.T) {
	p := newAskers(t, "")
	trusted := func(settings reins.Settings) bool {
		return !strings.Contains(p.expect(p.begin(), settings, "yes", shell("pwd")).Notices("leak"), "hooks")
	}
	set := func(change func(context.Context, string) (string, error), dir string) {
		_, err := change(p.Ctx, dir)
		must(t, err)
	}
	byFlag := trusted(reins.Settings{Trust: true})
	set(p.there.Trust, p.far.Dir)
	there := trusted(reins.Settings{})
	set(p.Trust, p.Bed.Dir)
	both := trusted(reins.Settings{})
	set(p.there.Distrust, p.far.Dir)
	if here := trusted(reins.Settings{}); !byFlag || there || !both || here {
		t.Errorf("trusted by the flag: %t, there alone: %t, on both sides: %t, here alone: %t", byFlag, there, both, here)
	}
}
