package reins_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed/rig"
)

// runs takes the prompt as a command, and says the verdict on it.
func runs(ctx context.Context, _ *conn, t *driver.Turn) error {
	v := t.Authorize(ctx, driver.Action{Tool: event.Tool{ID: "t", Kind: event.Shell, Command: t.Text}})
	say(t, strings.TrimSpace(fmt.Sprint(v.Allow, " ", v.Reason)))
	return ctx.Err()
}

func TestSafetyNobodyToAskMeansNo(t *testing.T) {
	r, s := stage(t, reins.Options{}, &puppet{prompt: runs})
	o := r.Ask(s, "make")
	holds(t, o.Text, "false", "nobody")
	equal(t, "denied", o.Denied, 1)
	equal(t, "unattended", rig.All[event.RequestResolved](o)[0].Unattended, true)
	equal(t, "a command that only looks", r.Ask(s, "ls").Text, "true")
}

func TestSafetyASubmitCarriesItsOwnPermissions(t *testing.T) {
	r, s := stage(t, reins.Options{}, &puppet{prompt: runs})
	for _, tt := range []struct {
		settings reins.Settings
		want     bool
	}{
		{reins.Settings{Permission: reins.Auto}, true},
		{reins.Settings{}, false},
		{reins.Settings{Allow: []string{"shell:make*"}}, true},
		{reins.Settings{}, false},
		{reins.Settings{Permission: reins.Auto, Deny: []string{"shell:make*"}}, false},
		{reins.Settings{Permission: reins.NoShell, Allow: []string{"shell"}}, false},
		{reins.Settings{Permission: reins.Auto, Mode: reins.ModePlan}, false},
	} {
		o := r.Do(s, reins.Prompt{Text: "make", Settings: tt.settings})
		equal(t, fmt.Sprintf("allowed under %+v", tt.settings), o.Text == "true", tt.want)
	}
}

func TestGrantsLastAsLongAsTheySay(t *testing.T) {
	for decision, want := range map[event.Decision][]int32{
		event.AllowOnce:    {1, 2, 3, 4},
		event.AllowSession: {1, 1, 2, 3},
		event.AllowAlways:  {1, 1, 1, 2},
	} {
		t.Run(string(decision), func(t *testing.T) {
			var asked atomic.Int32
			approve := func(context.Context, event.RequestOpened) event.Decision {
				asked.Add(1)
				return decision
			}
			r, s := stage(t, reins.Options{Approve: approve}, &puppet{prompt: runs}, &puppet{name: "b", prompt: runs})
			var got []int32
			do := func(s *reins.Session, harness string) {
				equal(t, "verdict", r.Do(s, on(harness, "make")).Text, "true")
				got = append(got, asked.Load())
			}
			do(s, "a")
			do(r.Restart(s), "b")
			do(r.Begin(reins.Settings{}), "a")
			must(r.Distrust(r.Ctx, r.Bed.Dir))
			do(r.Begin(reins.Settings{}), "a")
			equal(t, "times asked", got, want)
		})
	}
}

func TestFirstAnswerWinsFromAnyProcess(t *testing.T) {
	r, s := stage(t, reins.Options{}, &puppet{prompt: runs})
	run := r.Submit(s, reins.Prompt{Text: "make", Wait: true})
	request := rig.Await[event.RequestOpened](r, run)
	elsewhere := r.Another().Find(s.ID())
	equal(t, "requests", must(elsewhere.Requests(r.Ctx)), []event.RequestOpened{request})
	equal(t, "state", must(elsewhere.Info(r.Ctx)).State, reins.SessionWaiting)
	is(t, elsewhere.Answer(r.Ctx, request.ID, reins.Reply{Decision: "maybe"}), reins.ErrInvalid)
	is(t, elsewhere.Answer(r.Ctx, "req_none", reins.Reply{Decision: event.Deny}), reins.ErrNotFound)

	var racing sync.WaitGroup
	won := make(chan int, 8)
	for i := range cap(won) {
		racing.Go(func() {
			err := []*reins.Session{s, elsewhere}[i%2].Answer(r.Ctx, request.ID, reins.Reply{Decision: event.Deny, Reason: fmt.Sprint(i)})
			if err == nil {
				won <- i
			} else if !errors.Is(err, reins.ErrAnswered) {
				t.Error(err)
			}
		})
	}
	racing.Wait()
	equal(t, "winners", len(won), 1)
	o := r.Finish(run)
	equal(t, "what the model was told", o.Text, fmt.Sprint("false ", <-won))
	equal(t, "denied for want of a person", o.Denied, 0)
}

func TestCancelExpiresTheRequestAndItsCallback(t *testing.T) {
	withdrawn := make(chan struct{})
	r, s := stage(t, reins.Options{Approve: func(ctx context.Context, _ event.RequestOpened) event.Decision {
		<-ctx.Done()
		close(withdrawn)
		return event.AllowOnce
	}}, &puppet{prompt: runs})
	run := r.Submit(s, reins.Prompt{Text: "make"})
	request := rig.Await[event.RequestOpened](r, run)
	is(t, run.Cancel(r.Ctx), nil)
	equal(t, "decision", rig.Await[event.RequestResolved](r, run).Decision, event.Expired)
	<-withdrawn
	is(t, s.Answer(r.Ctx, request.ID, reins.Reply{Decision: event.AllowOnce}), reins.ErrAnswered)
}

func TestSilenceIsNotCountedWhileAPersonDecides(t *testing.T) {
	const silence = 300 * time.Millisecond
	r, s := stage(t, reins.Options{
		Limits: reins.Limits{Silence: silence},
		Approve: func(context.Context, event.RequestOpened) event.Decision {
			time.Sleep(3 * silence)
			return event.AllowOnce
		},
	}, &puppet{prompt: runs})
	equal(t, "verdict", r.Ask(s, "make").Text, "true")
}

func TestOneAnswerCoversParallelCalls(t *testing.T) {
	p := &puppet{prompt: func(ctx context.Context, c *conn, t *driver.Turn) error {
		var calls sync.WaitGroup
		for range 3 {
			calls.Go(func() { _ = runs(ctx, c, t) })
		}
		calls.Wait()
		return nil
	}}
	r, s := stage(t, reins.Options{Approve: func(context.Context, event.RequestOpened) event.Decision { return event.AllowSession }}, p)
	o := r.Ask(s, "make")
	equal(t, "outcome", []any{o.Text, len(rig.All[event.RequestOpened](o))}, []any{"truetruetrue", 1})
}

func TestSafetyALeakIsToldOrRefused(t *testing.T) {
	p := &puppet{open: func(_ context.Context, c *conn, _ string) error {
		return c.Host.Disclose(driver.Leak{Kinds: []event.Kind{event.Shell}, Reason: "runs commands unasked"})
	}}
	r, s := stage(t, reins.Options{}, p)
	do := func(settings reins.Settings) rig.Outcome {
		return r.Do(s, reins.Prompt{Text: "go", Settings: settings})
	}

	equal(t, "under auto", do(reins.Settings{Permission: reins.Auto}).Notices("leak"), "")
	equal(t, "under ask", do(reins.Settings{}).Notices("leak"), "a runs commands unasked.\n")
	holds(t, do(reins.Settings{Permission: reins.NoShell, BestEffort: true}).Notices("leak"), "no-shell may not hold")
	for _, settings := range []reins.Settings{
		{Permission: reins.NoShell}, // on the harness that best effort left warm
		{Permission: reins.ReadOnly},
		{Permission: reins.Auto, Deny: []string{"shell:rm *"}},
	} {
		o := do(settings)
		equal(t, "code", o.Code(), event.CodeUnsupported)
		holds(t, o.Err.Error(), "runs commands unasked", "--best-effort")
	}
	equal(t, "prompts sent", len(p.sent()), 3)
}

func TestSafetyTrustIsPerProjectOrPerRun(t *testing.T) {
	r, s := stage(t, reins.Options{}, &puppet{prompt: func(_ context.Context, c *conn, t *driver.Turn) error {
		say(t, fmt.Sprint(c.Trusted))
		return nil
	}})
	got := []string{r.Ask(s, "?").Text, r.Do(s, reins.Prompt{Text: "?", Settings: reins.Settings{Trust: true}}).Text, r.Ask(s, "?").Text}
	r.Bed.WriteFile("sub/file", "")
	equal(t, "project", must(r.Trust(r.Ctx, r.Bed.Path("sub"))), r.Bed.Dir)
	got = append(got, r.Ask(s, "?").Text)
	must(r.Distrust(r.Ctx, r.Bed.Dir))
	equal(t, "trusted", append(got, r.Ask(s, "?").Text), []string{"false", "true", "false", "true", "false"})
}

func TestAQueuedSteerAsksOnlyThoseWhoWillAnswer(t *testing.T) {
	p := &puppet{prompt: func(ctx context.Context, c *conn, t *driver.Turn) error {
		if t.Text == "wait" {
			return obey(ctx, c, t)
		}
		return runs(ctx, c, t)
	}}
	r, s := stage(t, reins.Options{Approve: func(context.Context, event.RequestOpened) event.Decision { return event.AllowOnce }}, p)
	deaf := rig.Open(t, r.Bed, reins.Options{Drivers: []driver.Driver{p}})

	run := r.Submit(s, reins.Prompt{Text: "wait"})
	queued := must(deaf.Find(s.ID()).Run(run.ID()).Steer(r.Ctx, reins.Prompt{Text: "make"}))
	must(0, run.Cancel(r.Ctx))
	equal(t, "denied", deaf.Finish(queued).Denied, 1)

	run = r.Submit(s, reins.Prompt{Text: "wait", Wait: true})
	queued = must(deaf.Find(s.ID()).Run(run.ID()).Steer(r.Ctx, reins.Prompt{Text: "make"}))
	must(0, run.Cancel(r.Ctx))
	must(0, s.Answer(r.Ctx, rig.Await[event.RequestOpened](r, queued).ID, reins.Reply{Decision: event.AllowOnce}))
	equal(t, "answer", deaf.Finish(queued).Text, "true")

	for _, ended := range []bool{true, false} { // neither waits by itself
		steered := run
		if !ended {
			steered = r.Submit(s, reins.Prompt{Text: "wait"})
		}
		queued = must(deaf.Find(s.ID()).Run(steered.ID()).Steer(r.Ctx, reins.Prompt{Text: "make", Wait: true}))
		must(0, steered.Cancel(r.Ctx))
		must(0, s.Answer(r.Ctx, rig.Await[event.RequestOpened](r, queued).ID, reins.Reply{Decision: event.AllowOnce}))
		equal(t, "answer", deaf.Finish(queued).Text, "true")
	}

	_, err := s.Run("run_none").Steer(r.Ctx, reins.Prompt{Text: "make"})
	is(t, err, reins.ErrNotFound)
}

func TestInputThatIsNotJSONIsLoggedAsText(t *testing.T) {
	p := &puppet{prompt: func(ctx context.Context, _ *conn, t *driver.Turn) error {
		broken := event.Tool{ID: "a", Kind: event.Other, Name: "x", Input: []byte(`{"cut`)}
		t.Emit(event.ToolStarted(broken))
		t.Authorize(ctx, driver.Action{Tool: broken})
		t.Emit(event.ToolCompleted{ID: "b", Input: []byte{}})
		return nil
	}}
	r, s := stage(t, reins.Options{}, p)
	o := r.Ask(s, "go")
	calls := rig.All[event.ToolStarted](o)
	equal(t, "inputs", []string{string(calls[0].Input), string(rig.All[event.RequestOpened](o)[0].Tool.Input), string(calls[1].Input)},
		[]string{`"{\"cut"`, `"{\"cut"`, ""})
}
