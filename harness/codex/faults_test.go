package codex_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/codex"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
	"github.com/reins/reins/internal/wire"
)

// A script answers requests by method, in place of a well-behaved app-server.
type script map[string]func(*testbed.Peer, testbed.Message)

func fakeServer(name string, s script) []string {
	return testbed.Fake(name, func(p *testbed.Peer) {
		for {
			switch m := p.Read(); {
			case s[m.Kind()] != nil:
				s[m.Kind()](p, m)
			case m.Get("id") != nil && m.Kind() != "":
				behave(p, m)
			}
		}
	})
}

func behave(p *testbed.Peer, m testbed.Message) {
	switch m.Kind() {
	case "hooks/list":
		p.Reply(m, `{"data":[{"hooks":[{"key":"k","currentHash":"h","source":"sessionFlags","server":"reins_gate"}]}]}`)
	case "thread/start", "thread/resume":
		p.Reply(m, `{"thread":{"id":"main"},"model":"m"}`)
	case "turn/start":
		finish(p, begin(p, m), "fine")
	default:
		p.Reply(m, `{}`)
	}
}

func begin(p *testbed.Peer, m testbed.Message) (turn string) {
	turn = "turn-" + m.Text("id")
	p.Reply(m, fmt.Sprintf(`{"turn":{"id":%q}}`, turn))
	p.Notify("turn/started", fmt.Sprintf(`{"threadId":"main","turn":{"id":%q}}`, turn))
	p.Send(itemLine("completed", turn, `{"type":"userMessage","id":"u"}`))
	return turn
}

func itemLine(stage, turn, item string) string {
	return fmt.Sprintf(`{"method":"item/%s","params":{"threadId":"main","turnId":%q,"item":%s}}`, stage, turn, item)
}

func finish(p *testbed.Peer, turn, text string) {
	p.Trickle(itemLine("completed", turn, `{"type":"agentMessage","id":"m","text":"`+text+`"}`))
	p.Notify("turn/completed", fmt.Sprintf(`{"threadId":"main","turn":{"id":%q,"status":"completed"}}`, turn))
}

func fakeRig(t *testing.T, command []string, env ...string) (*rig.Rig, *reins.Session) {
	t.Helper()
	t.Parallel()
	bed := testbed.New(t)
	bed.Setenv(env...)
	r := rig.Open(t, bed, reins.Options{
		Drivers:   []driver.Driver{codex.New()},
		Harnesses: map[string]reins.Harness{"codex": {Command: command}},
		Limits:    reins.Limits{Grace: 200 * time.Millisecond},
	})
	return r, r.Begin(reins.Settings{Harness: "codex"})
}

var noisy = fakeServer("noisy", script{
	"initialize": func(p *testbed.Peer, m testbed.Message) {
		fmt.Fprint(os.Stderr, strings.Repeat("log\n", 1<<18))
		p.Sendf("Welcome!\r")
		behave(p, m)
	},
	"thread/resume": func(p *testbed.Peer, m testbed.Message) {
		p.Reply(m, `{"thread":{"id":"main","preview":"`+strings.Repeat("x", 40<<20)+`"}}`)
	},
	"turn/start": func(p *testbed.Peer, m testbed.Message) {
		turn := begin(p, m)
		p.Sendf("WARN between frames")
		finish(p, turn, "a\u2028b\u2029c")
	},
})

func TestNoiseAndHugeLinesDoNotBreakFraming(t *testing.T) {
	r, s := fakeRig(t, noisy)
	prompt := strings.Repeat("a \"quoted\" line\u2028\n", 10_000) + "end"
	first := r.Ask(s, prompt)
	resumed := r.Ask(r.Restart(s), "again")
	if want := "a\u2028b\u2029c"; first.Text != want || resumed.Text != want || len(r.Bed.Received("thread/resume")) != 1 {
		t.Errorf("answers = %q and, after a resume, %q; want %q", first.Text, resumed.Text, want)
	}
	if r.Bed.Received("turn/start")[0].Text("params.input.0.text") != prompt {
		t.Error("the prompt did not arrive intact on stdin")
	}
}

var flooding = fakeServer("flooding", script{"turn/start": func(p *testbed.Peer, m testbed.Message) {
	turn := begin(p, m)
	for sent := 0; p.Start == 1 && sent <= wire.MaxLine+1<<20; sent += 1 << 20 {
		fmt.Fprint(p, strings.Repeat("x", 1<<20))
	}
	finish(p, turn, "fine")
}})

func TestLineOverTheLimitFailsOnlyItsRun(t *testing.T) {
	r, s := fakeRig(t, flooding)
	if o := r.Do(s, reins.Prompt{Text: "hi"}); o.Code() != event.CodeTooLarge {
		t.Errorf("want too_large:\n%s", o)
	}
	r.Bed.AwaitNoProcesses()
	r.Ask(s, "again")
}

var locksFirst = fakeServer("locks-first", script{"initialize": func(p *testbed.Peer, m testbed.Message) {
	if p.Start == 1 || os.Getenv("CLAUDECODE")+os.Getenv("ALWAYS_LOCKED") != "" {
		fmt.Fprintln(os.Stderr, "database is locked")
		p.Exit(1)
	}
	behave(p, m)
}})

func TestFailedStartIsRetriedWithoutNestingMarkers(t *testing.T) {
	r, s := fakeRig(t, locksFirst, "CLAUDECODE=1")
	if r.Ask(s, "hi"); len(r.Bed.Transcripts()) != 2 {
		t.Errorf("started %d times, want 2", len(r.Bed.Transcripts()))
	}
}

func TestEarlyExitShowsStderr(t *testing.T) {
	r, s := fakeRig(t, locksFirst, "ALWAYS_LOCKED=1")
	if o := r.Do(s, reins.Prompt{Text: "hi"}); o.Code() != event.CodeCrashed || !strings.Contains(o.Err.Error(), "database is locked") {
		t.Errorf("want a crash with its cause:\n%s", o)
	}
}

var deaf = fakeServer("deaf", script{"turn/start": func(p *testbed.Peer, m testbed.Message) {
	if p.Start > 1 {
		behave(p, m)
		return
	}
	p.Send(itemLine("started", begin(p, m), `{"type":"sleep","id":"s"}`))
	p.Hang()
}})

func TestHarnessThatIgnoresInterruptIsKilled(t *testing.T) {
	r, s := fakeRig(t, deaf)
	run := r.Submit(s, reins.Prompt{Text: "hi"})
	rig.Await[event.ToolStarted](r, run)
	must(t, run.Cancel(r.Ctx))
	if o := r.Finish(run); !errors.Is(o.Err, reins.ErrCancelled) {
		t.Errorf("want it cancelled:\n%s", o)
	}
	r.Bed.AwaitNoProcesses()
	r.Ask(s, "again")
}

// hesitant saves a prompt before it says so, and an interrupt silences it.
var hesitant = fakeServer("hesitant", script{"turn/start": func(p *testbed.Peer, m testbed.Message) {
	if m.Text("params.input.0.text") != "first" {
		behave(p, m)
		return
	}
	p.Reply(m, `{"turn":{"id":"t"}}`)
	p.Notify("turn/started", `{"threadId":"main","turn":{"id":"t"}}`)
	saying := time.AfterFunc(100*time.Millisecond, func() { p.Send(itemLine("completed", "t", `{"type":"userMessage","id":"u"}`)) })
	interrupt := p.Expect("turn/interrupt")
	saying.Stop()
	behave(p, interrupt)
	p.Notify("turn/completed", `{"threadId":"main","turn":{"id":"t","status":"interrupted"}}`)
}})

func TestEarlyInterruptWaitsToLearnThatThePromptIsKept(t *testing.T) {
	t.Parallel()
	r := rig.Open(t, testbed.New(t), reins.Options{
		Drivers: []driver.Driver{codex.New()}, Harnesses: map[string]reins.Harness{"codex": {Command: hesitant}},
	})
	s := r.Begin(reins.Settings{Harness: "codex"})
	run := r.Submit(s, reins.Prompt{Text: "first"})
	testbed.Await(t, "the prompt", func() bool { return len(r.Bed.Received("turn/start")) > 0 })
	must(t, run.Cancel(r.Ctx))
	r.Finish(run)
	if r.Ask(s, "second"); len(r.Bed.Received("thread/inject_items")) > 0 {
		t.Errorf("the prompt was handed over again: %s", r.Bed.Received("thread/inject_items"))
	}
}

var slowSetup = fakeServer("slow-setup", script{"thread/settings/update": func(*testbed.Peer, testbed.Message) {}})

func TestCancelDuringSetupSendsNoPrompt(t *testing.T) {
	r, s := fakeRig(t, slowSetup)
	run := r.Submit(s, reins.Prompt{Text: "hi"})
	testbed.Await(t, "the setup", func() bool { return len(r.Bed.Received("thread/settings/update")) > 0 })
	must(t, run.Cancel(r.Ctx))
	if o := r.Finish(run); !errors.Is(o.Err, reins.ErrCancelled) || len(r.Bed.Received("turn/start")) > 0 {
		t.Errorf("prompts sent: %v\n%s", r.Bed.Received("turn/start"), o)
	}
}

// unhooked lists no hook, as when an administrator allows only their own.
var unhooked = fakeServer("unhooked", script{
	"hooks/list": func(p *testbed.Peer, m testbed.Message) { p.Reply(m, `{"data":[]}`) },
	"turn/start": func(p *testbed.Peer, m testbed.Message) {
		turn, decisions := begin(p, m), []string{}
		for _, id := range []string{"make", "rm", "unannounced"} {
			if id != "unannounced" {
				p.Send(itemLine("started", turn, fmt.Sprintf(`{"type":"commandExecution","id":%q,"command":"/bin/sh -c '%[1]s x'"}`, id)))
			}
			reply := p.Call("item/commandExecution/requestApproval", fmt.Sprintf(`{"threadId":"main","itemId":%q}`, id))
			decisions = append(decisions, reply.Text("result.decision"))
		}
		decisions = append(decisions,
			p.Call("mcpServer/elicitation/request", `{"serverName":"s","message":"Password?"}`).Text("result.action"),
			p.Call("item/tool/call", `{}`).Text("error.code"))
		finish(p, turn, strings.Join(decisions, " "))
	},
})

func TestSafetyWithoutTheHookApprovalsGateAndTheLeakIsDisclosed(t *testing.T) {
	r, s := fakeRig(t, unhooked)
	o := r.Do(s, reins.Prompt{Text: "hi", Settings: reins.Settings{Allow: []string{"shell:make *"}}})
	if want := "accept decline decline decline -32601"; o.Text != want || !strings.Contains(o.Notices("leak"), "hook") {
		t.Errorf("want the answers %q and a notice:\n%s", want, o)
	}
	o = r.Do(s, reins.Prompt{Text: "hi", Settings: reins.Settings{Permission: reins.ReadOnly}})
	if o.Code() != event.CodeUnsupported || len(r.Bed.Received("turn/start")) != 1 {
		t.Errorf("want readonly refused:\n%s", o)
	}
}

var restless = fakeServer("restless", script{"thread/resume": func(p *testbed.Peer, m testbed.Message) {
	behave(p, m)
	update := p.Expect("thread/settings/update")
	p.Notify("turn/started", `{"threadId":"main","turn":{"id":"stray"}}`)
	p.Send(itemLine("completed", "stray", `{"type":"agentMessage","id":"s","text":"unasked"}`))
	behave(p, p.Expect("turn/interrupt"))
	p.Notify("turn/completed", `{"threadId":"main","turn":{"id":"stray","status":"interrupted"}}`)
	behave(p, update)
}})

func TestTurnThatNobodyAskedForIsStopped(t *testing.T) {
	r, s := fakeRig(t, restless)
	r.Ask(s, "hi")
	o := r.Ask(r.Restart(s), "again")
	unasked := func(m event.MessageCompleted) bool { return m.Text == "unasked" }
	if o.Text != "fine" || slices.ContainsFunc(rig.All[event.MessageCompleted](o), unasked) {
		t.Errorf("the stray turn joined the run:\n%s", o)
	}
}
