package reins_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

func spend(t *turn, tokens int64) { t.Emit(event.UsageUpdated{Output: &tokens}) }

func mayRun(t *turn, command string) bool {
	return t.Authorize(t.ctx, driver.Action{Tool: event.Tool{Kind: event.Shell, Command: command}, Sandboxed: command == "look"}).Allow
}

func TestATreeOfSubagentsOnOtherHarnesses(t *testing.T) {
	plays := map[string]func(*turn){
		"lead": func(t *turn) {
			spend(t, 1)
			t.say(t.call("agent_start", `{"harness":"b","name":"Code Review","prompt":"review","model":"m2"}`))
			t.say(fmt.Sprint("granted here too: ", mayRun(t, "make")))
		},
		"review": func(t *turn) {
			spend(t, 10)
			t.say(t.call("agent_start", `{"harness":"a","prompt":"test","schema":{"type":"object","required":["ok"]}}`))
			spend(t, 20)
		},
		"test": func(t *turn) {
			spend(t, 300)
			t.say(fmt.Sprintf(`So: {"ok": %t}`, mayRun(t, "make")))
		},
		"again": saying("agent_message", `{"name":"code-review","message":"and now?"}`),
	}
	a, b := newModel("a", plays), newModel("b", plays)
	var approvals atomic.Int32
	r, s := stageHub(t, reins.Options{Approve: func(context.Context, event.RequestOpened) event.Decision {
		approvals.Add(1)
		return event.AllowSession
	}}, nil, a, b)

	run := r.Submit(s, reins.Prompt{Text: "lead"})
	var outline []string
	parents := map[string]event.Parent{}
	for e, err := range run.Tree(r.Ctx) {
		must(0, err)
		switch d := e.Data.(type) {
		case event.RunStarted, event.RunCompleted, event.AgentStarted, event.AgentFinished:
			outline, parents[e.Parent.Path] = append(outline, strings.TrimSpace(e.Parent.Path+" "+e.Type())), e.Parent
		case event.RequestOpened:
			equal(t, "who asks", []string{e.Session, d.Agent}, []string{s.ID(), "code-review/a"})
		}
	}
	equal(t, "tree", outline, []string{
		"run.started", "agent.started",
		"code-review run.started", "code-review agent.started",
		"code-review/a run.started", "code-review/a run.completed",
		"code-review agent.finished", "code-review run.completed",
		"agent.finished", "run.completed",
	})
	equal(t, "parent", parents["code-review"], event.Parent{Session: s.ID(), Run: run.ID(), Path: "code-review"})

	o := r.Finish(run)
	holds(t, rig.All[event.MessageCompleted](o)[0].Text, "Subagent code-review finished:\nSubagent a finished:\n"+`{"ok":true}`)
	equal(t, "answer", o.Text, "granted here too: true")
	equal(t, "approvals", approvals.Load(), 1)
	equal(t, "tokens", *o.Usage.Output, 321)
	started := rig.All[event.AgentStarted](o)[0]
	child := r.Find(started.Session)
	equal(t, "the call that started it", rig.Await[event.RunStarted](r, child.Run(started.Run)).Call, rig.All[event.ToolStarted](o)[0].ID)
	equal(t, "sessions listed", len(must(r.Sessions(r.Ctx, reins.SessionQuery{}))), 1)

	s = r.Restart(s)
	holds(t, r.Ask(s, "again").Text, "re: and now?")
	equal(t, "its model", b.lastTurn().Model, "m2")
	equal(t, "its native session", b.history()[2], "open b1")

	must(0, s.Delete(r.Ctx))
	_, err := r.Session(r.Ctx, started.Session)
	is(t, err, reins.ErrNotFound)
}

func TestSafetyAChildHasNoMoreRightsThanItsParent(t *testing.T) {
	m := newModel("a", map[string]func(*turn){
		"start":   saying("agent_start", `{"name":"x","prompt":"try"}`),
		"careful": saying("agent_start", `{"name":"careful","prompt":"try","readonly":true}`),
		"again":   saying("agent_message", `{"name":"x","message":"try"}`),
		"recheck": saying("agent_message", `{"name":"careful","message":"try"}`),
		"try":     func(t *turn) { t.say(fmt.Sprint(mayRun(t, "rm x"), mayRun(t, "look"))) },
	})
	r, s := stageHub(t, reins.Options{}, nil, m)
	for _, c := range []struct {
		prompt   string
		settings reins.Settings
		want     string
		denied   int
	}{
		{"start", reins.Settings{Permission: reins.Auto}, "true true", 0},
		{"again", reins.Settings{}, "false false", 2},
		{"again", reins.Settings{Permission: reins.Auto, Deny: []string{"shell:rm *"}}, "false true", 0},
		{"again", reins.Settings{Permission: reins.Auto, Mode: reins.ModePlan}, "false true", 0},
		{"careful", reins.Settings{Permission: reins.NoShell}, "false false", 0},
		{"recheck", reins.Settings{Permission: reins.Auto}, "false true", 0},
		{"recheck", reins.Settings{Permission: reins.Ask}, "false false", 0},
		{"careful", reins.Settings{Permission: reins.Ask}, "false false", 0},
		{"start", reins.Settings{Permission: reins.Auto, Deny: []string{"other:agent_*"}}, "denies this", 0},
	} {
		o := r.Do(s, reins.Prompt{Text: c.prompt, Settings: c.settings})
		if !strings.Contains(o.Text, c.want) || o.Denied != c.denied {
			t.Errorf("%s under %+v: %q with %d denied, want %q with %d", c.prompt, c.settings, o.Text, o.Denied, c.want, c.denied)
		}
	}
}

func TestABackgroundResultWaitsForTheParentsTurn(t *testing.T) {
	finished := make(chan struct{})
	m := newModel("a", map[string]func(*turn){"go": func(t *turn) {
		t.call("agent_start", `{"name":"fast","prompt":"one","background":true}`)
		t.Emit(event.ToolStarted{ID: "slow"})
		<-finished
		t.Emit(event.ToolCompleted{ID: "slow", Output: fmt.Sprint("interrupted: ", t.ctx.Err() != nil)})
	}})
	r, s := stageHub(t, reins.Options{}, nil, m)
	run := r.Submit(s, reins.Prompt{Text: "go"})
	rig.Await[event.AgentFinished](r, run)
	close(finished)

	o := r.Finish(run)
	equal(t, "the slow tool", rig.All[event.ToolCompleted](o)[1].Output, "interrupted: false")
	holds(t, m.lastTurn().Context, "Subagent fast finished:\nre: one")
	equal(t, "turns of both", len(m.sent()), 3)
	holds(t, o.Text, "background work")
}

func TestSubagentsAreAwaitedMessagedAndCancelled(t *testing.T) {
	m := newModel("a", map[string]func(*turn){"go": func(turn *turn) {
		holds(t, turn.call("agent_start", `{"name":"x","prompt":"wait","background":true}`), "Subagent x is working")
		holds(t, turn.call("agent_start", `{"name":"x","prompt":"two","background":true}`), "Subagent x-2 is working")
		holds(t, turn.call("agent_wait", `{"any":true}`), "x-2 finished:\nre: two", "Still working: x")
		holds(t, turn.call("agent_start", `{"name":"y","prompt":"wait","background":true}`), "Subagent y is working")
		holds(t, turn.call("agent_start", `{"prompt":"one too many"}`), "at most 2 subagents", "subagents.at_once")
		holds(t, turn.call("agent_message", `{"name":"x","message":"queued","background":true}`), "Subagent x is working")
		holds(t, turn.call("agent_cancel", `{"name":"y"}`), "y failed: It was cancelled.")
		holds(t, turn.call("agent_start", `{"prompt":"deeper"}`), "at most 1 deep")
		holds(t, turn.call("agent_start", `{"prompt":"hi","harness":"nope"}`), `unknown harness "nope"`)
		holds(t, turn.call("agent_start", `{"prompt":" "}`), "the prompt is empty")
		holds(t, turn.call("agent_message", `{"name":"z","message":"hi"}`), "yours are: x, x-2, y, agent")
		turn.call("agent_cancel", `{"name":"x"}`)
		holds(t, turn.call("agent_wait", `{}`), "No such subagent")
		turn.say("over")
	}, "deeper": saying("agent_start", `{"prompt":"hi"}`)})
	r, s := stageHub(t, reins.Options{}, configured("[subagents]\ndepth = 1\nat_once = 2\n"), m)
	o := r.Ask(s, "go")
	equal(t, "answer", o.Text, "over")
	equal(t, "finished", len(rig.All[event.AgentFinished](o)), 5)
}

func TestSteerAndCancelReachARunThatOnlyWaits(t *testing.T) {
	m := newModel("a", map[string]func(*turn){
		"go":     saying("agent_start", `{"name":"x","prompt":"middle","background":true}`),
		"middle": saying("agent_start", `{"name":"y","prompt":"wait"}`),
	})
	r, s := stageHub(t, reins.Options{}, nil, m)
	run := r.Submit(s, reins.Prompt{Text: "go"})
	rig.Await[event.Progress](r, run)
	if queued := must(run.Steer(r.Ctx, reins.Prompt{Text: "meanwhile"})); queued != nil {
		t.Error("the message was queued")
	}
	testbed.Await(t, "every prompt", func() bool { return len(m.sent()) == 4 })
	must(0, run.Cancel(r.Ctx))

	var endings []string
	for e, err := range run.Tree(r.Ctx) {
		if must(0, err); e.Ends() {
			endings = append(endings, e.Parent.Path+" "+e.Type())
		}
	}
	equal(t, "endings", endings, []string{"x/y run.cancelled", "x run.cancelled", " run.cancelled"})
}

func TestClosingEndsATreeWithARequestOpen(t *testing.T) {
	m := newModel("a", map[string]func(*turn){
		"go":  saying("agent_start", `{"prompt":"ask"}`),
		"ask": saying("ask_user", `{"questions":[{"question":"Which?"}]}`),
	})
	r, s := stageHub(t, reins.Options{}, nil, m)
	run := r.Submit(s, reins.Prompt{Text: "go", Wait: true})
	rig.Await[event.RequestOpened](r, run)
	equal(t, "who waits", must(s.Requests(r.Ctx))[0].Agent, "agent")

	s = r.Restart(s)
	o := r.Finish(s.Run(run.ID()))
	is(t, o.Err, reins.ErrCancelled)
	equal(t, "request", rig.All[event.RequestResolved](o)[0].Decision, event.Expired)
	finished := rig.All[event.AgentFinished](o)[0]
	equal(t, "the child's state", must(r.Find(finished.Session).Info(r.Ctx)).State, reins.SessionIdle)
}

type steeredConn struct{ *hubConn }

func (steeredConn) Steer(context.Context, string) error { return nil }

func TestSafetyAMessageNeverJoinsAPersonsRun(t *testing.T) {
	m := newModel("a", map[string]func(*turn){
		"start": saying("agent_start", `{"name":"x","prompt":"hi"}`),
		"again": saying("agent_message", `{"name":"x","message":"try","background":true}`),
		"try":   func(t *turn) { t.say(fmt.Sprint("may: ", mayRun(t, "rm x"))) },
	})
	m.extend = func(c *conn) driver.Conn { return steeredConn{&hubConn{conn: c, model: m}} }
	r, s := stageHub(t, reins.Options{}, nil, m)
	child := r.Find(rig.All[event.AgentStarted](r.Ask(s, "start"))[0].Session)
	persons := r.Submit(child, reins.Prompt{Text: "wait", Settings: reins.Settings{Permission: reins.Auto}})
	rig.Await[event.MessageDelta](r, persons)

	run := r.Submit(s, reins.Prompt{Text: "again"})
	rig.Await[event.AgentStarted](r, run)
	must(0, persons.Cancel(r.Ctx))
	equal(t, "answer", rig.All[event.AgentFinished](r.Finish(run))[0].Text, "may: false")
}

func TestAPersonsQueuedMessageToASubagentIsTheirOwnRun(t *testing.T) {
	m := newModel("a", map[string]func(*turn){
		"go":  saying("agent_start", `{"prompt":"wait"}`),
		"try": func(t *turn) { t.say(fmt.Sprint(mayRun(t, "make"))) },
	})
	r, s := stageHub(t, reins.Options{Approve: func(context.Context, event.RequestOpened) event.Decision { return event.AllowOnce }}, nil, m)
	started := rig.Await[event.AgentStarted](r, r.Submit(s, reins.Prompt{Text: "go"}))
	child := r.Find(started.Session).Run(started.Run)
	queued := must(child.Steer(r.Ctx, reins.Prompt{Text: "try"}))
	must(0, child.Cancel(r.Ctx))

	o := r.Finish(queued)
	equal(t, "answer", o.Text, "true")
	equal(t, "parent", o.Events[0].Parent, event.Parent{})
}

func TestAWithdrawnWaitLosesNoAnswer(t *testing.T) {
	finished := make(chan struct{})
	m := newModel("a", map[string]func(*turn){"go": func(t *turn) {
		t.call("agent_start", `{"name":"fast","prompt":"one","background":true}`)
		t.call("agent_start", `{"name":"slow","prompt":"wait","background":true}`)
		<-finished
		ctx, cancel := context.WithTimeout(t.ctx, 100*time.Millisecond)
		defer cancel()
		(&turn{t.Turn, ctx, t.conn}).call("agent_wait", `{}`)
		t.say(t.call("agent_wait", `{"names":["fast"]}`))
		t.call("agent_cancel", `{"name":"slow"}`)
	}})
	r, s := stageHub(t, reins.Options{}, nil, m)
	run := r.Submit(s, reins.Prompt{Text: "go"})
	rig.Await[event.AgentFinished](r, run)
	close(finished)
	holds(t, r.Finish(run).Text, "re: one")
}
