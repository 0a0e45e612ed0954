package reins_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed/rig"
)

func delegating(task reins.Task) func(context.Context, *reins.Conductor) (reins.Result, error) {
	return func(ctx context.Context, c *reins.Conductor) (reins.Result, error) {
		outcome, err := c.Delegate(ctx, task)
		return outcome.Result, err
	}
}

func TestAConductedRunDelegatesAndAsks(t *testing.T) {
	plays := map[string]func(*turn){"build": func(t *turn) {
		spend(t, 7)
		t.say(fmt.Sprint("built: ", mayRun(t, "make")))
	}}
	r, _ := stageHub(t, reins.Options{
		Approve: func(context.Context, event.RequestOpened) event.Decision { return event.AllowOnce },
		Ask:     func(context.Context, event.RequestOpened) reins.Reply { return reins.Reply{Decision: event.Deny} },
	}, nil, newModel("a", plays), newModel("b", plays))
	s := must(r.NewSession(r.Ctx, reins.SessionOptions{Dir: t.TempDir(), Group: "mine", Memo: []byte("\x00kept")}))

	run := must(s.Conduct(r.Ctx, reins.Prompt{Text: "ship"}, func(ctx context.Context, c *reins.Conductor) (reins.Result, error) {
		task := reins.Task{Agent: "builder", Prompt: reins.Prompt{Text: "build", Settings: reins.Settings{Harness: "b"}}}
		first, second := must(c.Delegate(ctx, task)), must(c.Delegate(ctx, task))
		equal(t, "the same agent's session", second.Session, first.Session)
		equal(t, "a refusal", must(c.Ask(ctx, event.RequestOpened{Kind: event.Plan, Plan: "Ship?"})), reins.Reply{Decision: event.Deny})
		equal(t, "a forged ending is refused", errors.Is(c.Record(event.RunCompleted{}), reins.ErrInvalid), true)
		return reins.Result{Text: second.Text, Output: []byte(`1`)}, c.Record(event.Notice{Topic: "mine", Text: "noted"})
	}))
	o := r.Finish(run)
	equal(t, "result", []any{o.Text, string(o.Output), *o.Usage.Output}, []any{"built: true", "1", int64(14)})
	equal(t, "harness", rig.All[event.AgentStarted](o)[0].Harness, "b")
	equal(t, "who asked", rig.All[event.RequestOpened](o)[0].Agent, "builder")
	holds(t, o.Notices("mine"), "noted")
	equal(t, "memo", string(must(s.Memo(r.Ctx))), "\x00kept")
	for group, want := range map[string]bool{"": false, "mine": true} {
		listed := must(r.Sessions(r.Ctx, reins.SessionQuery{Group: group}))
		equal(t, "listed in group "+group, len(listed) == 1 && listed[0].ID == s.ID(), want)
	}
}

func TestATaskWithAKeyIsCarriedOnAndThenNotRepeated(t *testing.T) {
	var prompts atomic.Int32
	begun := make(chan struct{})
	m := newModel("a", map[string]func(*turn){"work": func(t *turn) {
		if prompts.Add(1) == 1 {
			close(begun)
			<-t.ctx.Done()
			return
		}
		t.say(t.Context)
	}})
	r, s := stageHub(t, reins.Options{}, nil, m)
	work := delegating(reins.Task{Agent: "w", Prompt: reins.Prompt{Text: "work", Key: "k"}})
	must(s.Conduct(r.Ctx, reins.Prompt{Text: "go"}, work))
	<-begun

	s = r.Restart(s)
	for range 2 {
		holds(t, r.Finish(must(s.Conduct(r.Ctx, reins.Prompt{Text: "go"}, work))).Text, "were interrupted")
		equal(t, "prompts", prompts.Load(), 2)
	}
}

func TestHowAConductedRunFails(t *testing.T) {
	r, s := stageHub(t, reins.Options{}, nil, newModel("a", map[string]func(*turn){"spend": func(t *turn) {
		spend(t, 50)
		<-t.ctx.Done()
	}}))
	failure := func(p reins.Prompt, work func(context.Context, *reins.Conductor) (reins.Result, error)) event.RunFailed {
		p.Text = "go"
		d := rig.Await[event.RunFailed](r, must(s.Conduct(r.Ctx, p, work)))
		return event.RunFailed{Code: d.Code, Message: d.Message}
	}
	waiting := func(err error) func(context.Context, *reins.Conductor) (reins.Result, error) {
		return func(ctx context.Context, _ *reins.Conductor) (reins.Result, error) {
			<-ctx.Done()
			return reins.Result{}, err
		}
	}
	soon := reins.Prompt{Timeout: time.Millisecond}
	equal(t, "timeout", failure(soon, waiting(context.Canceled)),
		event.RunFailed{Code: event.CodeTimeout, Message: "The run did not finish within 1ms."})
	equal(t, "in its own words", failure(reins.Prompt{}, func(context.Context, *reins.Conductor) (reins.Result, error) {
		return reins.Result{}, &reins.Error{Code: event.CodeNeedsLogin, Message: "Log in."}
	}), event.RunFailed{Code: event.CodeNeedsLogin, Message: "Log in."})
	equal(t, "budget", failure(reins.Prompt{Settings: reins.Settings{MaxTokens: 10}},
		delegating(reins.Task{Agent: "w", Prompt: reins.Prompt{Text: "spend"}})).Code, event.CodeOverBudget)
}

func TestWaitingSessionsAreListedInEveryGroup(t *testing.T) {
	r, _ := stageHub(t, reins.Options{}, nil, newModel("a", nil))
	s := must(r.NewSession(r.Ctx, reins.SessionOptions{Dir: t.TempDir(), Group: "mine"}))
	run := must(s.Conduct(r.Ctx, reins.Prompt{Text: "go"}, func(ctx context.Context, c *reins.Conductor) (reins.Result, error) {
		reply, err := c.Ask(ctx, event.RequestOpened{Kind: event.Plan})
		return reins.Result{Text: string(reply.Decision)}, err
	}))
	request := rig.Await[event.RequestOpened](r, run)
	other := r.Another()
	waiting := must(other.Sessions(r.Ctx, reins.SessionQuery{Waiting: true}))
	equal(t, "waiting", []any{len(waiting), waiting[0].ID}, []any{1, s.ID()})
	must(0, other.Find(s.ID()).Answer(r.Ctx, request.ID, reins.Reply{Decision: event.Accept}))
	equal(t, "answer", r.Finish(run).Text, "accept")
	equal(t, "still waiting", len(must(r.Sessions(r.Ctx, reins.SessionQuery{Waiting: true}))), 0)
}
