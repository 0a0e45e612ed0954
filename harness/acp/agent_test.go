package acp_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
	"github.com/reins/reins/internal/wire"
)

// openAgent begins a session on a command, with a person who approves edits only.
func openAgent(t *testing.T, command ...string) (*rig.Rig, *reins.Session) {
	r := rig.Open(t, testbed.New(t), reins.Options{
		Drivers:   []driver.Driver{acp.New()},
		Harnesses: map[string]reins.Harness{"mine": {Driver: "acp", Command: command}},
		Approve: func(_ context.Context, request event.RequestOpened) event.Decision {
			if request.Tool.Kind == event.Edit {
				return event.AllowSession
			}
			return event.Deny
		},
	})
	return r, r.Begin(reins.Settings{Harness: "mine"})
}

func wantFailure(t *testing.T, o rig.Outcome, code event.Code, texts ...string) {
	t.Helper()
	if o.Code() != code {
		t.Fatalf("got code %q, want %s\n%s", o.Code(), code, o)
	}
	for _, text := range texts {
		if !strings.Contains(o.Err.Error(), text) {
			t.Errorf("got %q, want it to hold %q", o.Err, text)
		}
	}
}

func cancelRun(t *testing.T, r *rig.Rig, run *reins.Run) {
	t.Helper()
	if err := run.Cancel(r.Ctx); err != nil {
		t.Fatal(err)
	}
	if o := r.Finish(run); !errors.Is(o.Err, reins.ErrCancelled) {
		t.Fatalf("got %v, want a cancelled run\n%s", o.Err, o)
	}
}

func TestLoadagentVerbsThatComplete(t *testing.T) {
	t.Parallel()
	r, s := openAgent(t, testbed.Loadagent(t)...)
	for _, test := range [][2]string{
		{"echo hi", "hi"},
		{"noise", "start|crlf|a\u2028b\u2029c|€|end"},
		{"big 20000000", "big done"},
		{"permit edit", "permission: allow_once"},
		{"permit execute", "permission: reject_once"},
	} {
		if got := r.Ask(s, test[0]).Text; got != test[1] {
			t.Errorf("%s: got %q, want %q", test[0], got, test[1])
		}
	}
	for prompt, want := range map[string]int{"flood 100000": 100_000, "pace 20 1": 20} {
		got := 0
		for line := range strings.Lines(r.Ask(s, prompt).Text) {
			if got++; !strings.HasPrefix(line, fmt.Sprint(got, " ")) {
				t.Fatalf("%s: line %d is %q", prompt, got, line)
			}
		}
		if got != want {
			t.Errorf("%s: got %d lines, want %d", prompt, got, want)
		}
	}
}

func TestSessionGoesOnAfterItsAgentBreaks(t *testing.T) {
	t.Parallel()
	r, s := openAgent(t, testbed.Loadagent(t)...)
	wantFailure(t, r.Do(s, reins.Prompt{Text: "flood many"}), event.CodeError, "usage: flood")

	crashed := r.Do(s, reins.Prompt{Text: "crash 50"})
	wantFailure(t, crashed, event.CodeCrashed, "exit status 1", "crashing as asked")
	if said := rig.All[event.MessageCompleted](crashed); len(said) != 1 || strings.Count(said[0].Text, "\n") != 50 {
		t.Errorf("got %v, want the 50 chunks before the crash", said)
	}

	wantFailure(t, r.Do(s, reins.Prompt{Text: fmt.Sprint("big ", wire.MaxLine+1)}), event.CodeTooLarge, "128 MiB")
	r.Bed.AwaitNoProcesses()
	if got := r.Ask(s, "echo fine").Text; got != "fine" {
		t.Errorf("got %q, want fine", got)
	}
}

func TestAgentThatIgnoresCancelIsKilled(t *testing.T) {
	t.Parallel()
	r, s := openAgent(t, testbed.Loadagent(t)...)
	run := r.Submit(s, reins.Prompt{Text: "hang"})
	rig.Await[event.MessageDelta](r, run)
	cancelRun(t, r, run)
	r.Bed.AwaitNoProcesses()
	if got := r.Ask(s, "echo free").Text; got != "free" {
		t.Errorf("got %q, want free", got)
	}
}

func TestNothingOutlivesAnAgentBehindWrappers(t *testing.T) {
	t.Parallel()
	wrapper := []string{"sh", "-c", `"$@"; exit`, "sh"}
	r, s := openAgent(t, slices.Concat(wrapper, wrapper, testbed.Loadagent(t))...)
	run := r.Submit(s, reins.Prompt{Text: "orphan " + r.Bed.Path("pids")})
	rig.Await[event.MessageDelta](r, run)
	cancelRun(t, r, run)
	if err := r.Close(); err != nil {
		t.Fatal(err)
	}
	r.Bed.AwaitNoProcesses()
}

func TestSafetyUnknownAgentCannotPromise(t *testing.T) {
	t.Parallel()
	r, s := openAgent(t, slices.Concat(agent, []string{`{}`, bare})...)
	for _, settings := range []reins.Settings{
		{Permission: reins.NoShell}, {Permission: reins.Auto, Deny: []string{"shell:rm *"}},
	} {
		wantFailure(t, r.Do(s, reins.Prompt{Text: "a", Settings: settings}), event.CodeUnsupported, "--best-effort")
	}
	if started := r.Bed.Transcripts(); len(started) > 0 {
		t.Errorf("the agent was started %d times", len(started))
	}
	if o := r.Ask(s, "b"); !strings.Contains(o.Notices("leak"), "may act without asking") {
		t.Errorf("ask ran without a notice\n%s", o)
	}
	o := r.Do(s, reins.Prompt{Text: "ask", Settings: reins.Settings{Permission: reins.ReadOnly, BestEffort: true}})
	if o.Text != "selected no" {
		t.Errorf("best effort did not deny the command\n%s", o)
	}
}

// forgetful dies at its first start, and never finds a session that it made.
var forgetful = testbed.Fake("forgetful", func(p *testbed.Peer) {
	if p.Start == 1 {
		p.Exit(1)
	}
	p.Reply(p.Expect("initialize"), `{"protocolVersion":1,"agentCapabilities":`+loadOnly+`}`)
	m := p.Read()
	if m.Kind() == "session/load" {
		p.Fail(m, -32603, "no such session")
		return
	}
	p.Reply(m, withModels)
	p.Reply(p.Expect("session/set_model"), `{}`)
	m = p.Expect("session/prompt")
	say(p, "noted")
	p.Reply(m, `{"stopReason":"end_turn"}`)
})

func TestFailedLoadIsReplacedFromTheLog(t *testing.T) {
	t.Parallel()
	r, _ := openAgent(t, forgetful...)
	s := r.Begin(reins.Settings{Harness: "mine", Model: "large"})
	r.Ask(s, "the word is heron")
	o := r.Ask(r.Restart(s), "what was it?")
	prompts := r.Bed.Received("session/prompt")
	if len(prompts) != 2 || strings.Count(prompts[1].Text("params.prompt.0.text"), "heron") != 1 {
		t.Errorf("got %s, want the first turn handed over once", prompts)
	}
	if len(r.Bed.Received("session/load")) != 1 || len(r.Bed.Received("session/set_model")) != 2 {
		t.Errorf("got %s, want one load, and the model set for each prompt", r.Bed.Received())
	}
	if !slices.ContainsFunc(rig.All[event.Notice](o), func(n event.Notice) bool { return n.Topic != "leak" }) {
		t.Errorf("the lost session went unmentioned\n%s", o)
	}
}

// biller has charged a dollar more at each start, and says so twice.
var biller = testbed.Fake("biller", func(p *testbed.Peer) {
	p.Reply(p.Expect("initialize"), `{"protocolVersion":1,"agentCapabilities":`+loadOnly+`}`)
	p.Reply(p.Read(), bare)
	m := p.Expect("session/prompt")
	say(p, "done")
	for range 2 {
		update(p, fmt.Sprintf(`{"sessionUpdate":"usage_update","used":1,"size":9,"cost":{"amount":%d,"currency":"USD"}}`, p.Start+9))
	}
	p.Reply(m, `{"stopReason":"end_turn","usage":{"inputTokens":5,"outputTokens":2,"totalTokens":7}}`)
})

func TestRunningCostIsNotChargedAgainAfterResume(t *testing.T) {
	t.Parallel()
	r, s := openAgent(t, biller...)
	for _, want := range []float64{10, 1} {
		o := r.Ask(s, "work")
		if u := o.Usage; u.CostUSD == nil || *u.CostUSD != want || u.Input == nil || *u.Input != 5 {
			t.Errorf("want a cost of %v and 5 tokens of input\n%s", want, o)
		}
		s = r.Restart(s)
	}
}

func TestSafetyHubIsNotReachedThroughAProxy(t *testing.T) {
	t.Parallel()
	r, _ := openAgent(t, slices.Concat([]string{"sh", "-c", `echo "$NO_PROXY $no_proxy" >exempt; exec "$@"`, "sh"}, testbed.Loadagent(t))...)
	r.Bed.Setenv("HTTP_PROXY=http://127.0.0.1:1")
	r = r.Another()
	r.Ask(r.Begin(reins.Settings{Harness: "mine"}), "echo hi")
	if got := r.Bed.ReadFile("exempt"); strings.Count(got, "127.0.0.1") != 2 {
		t.Errorf("the agent takes a proxy for all but %q", got)
	}
}
