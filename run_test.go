package reins_test

import (
	"context"
	"encoding/json"
	"errors"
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

func TestRunsGoInOrderOnOneWarmHarness(t *testing.T) {
	p := &puppet{}
	r, s := stage(t, reins.Options{}, p)
	var runs []*reins.Run
	for i := range 5 {
		runs = append(runs, r.Submit(s, reins.Prompt{Text: fmt.Sprint(i)}))
	}
	var seq int64
	for i, run := range runs {
		o := r.Finish(run)
		equal(t, "answer", o.Text, fmt.Sprint("re: ", i))
		equal(t, "events", types(o), []string{"run.started", "message.user", "message.delta", "message.completed", "run.completed"})
		for _, e := range o.Events {
			seq++
			equal(t, "envelope", []any{e.Seq, e.Session, e.Run, e.Source.Harness}, []any{seq, s.ID(), run.ID(), "a"})
		}
	}
	equal(t, "history", p.history(), []string{"open new"})
}

func TestIdleHarnessIsReleasedAndResumedUnnoticed(t *testing.T) {
	p := &puppet{}
	r, s := stage(t, reins.Options{Limits: reins.Limits{Idle: 10 * time.Millisecond}}, p)
	r.Ask(s, "one")
	testbed.Await(t, "the release", func() bool { return len(p.history()) == 2 })
	o := r.Ask(s, "two")
	equal(t, "history", p.history()[:3], []string{"open new", "release", "open a1"})
	equal(t, "context", p.lastTurn().Context, "")
	equal(t, "notices", rig.All[event.Notice](o), nil)
}

func TestCancelLeavesTheHarnessWarm(t *testing.T) {
	p := &puppet{}
	r, s := stage(t, reins.Options{}, p)
	run := r.Submit(s, reins.Prompt{Text: "wait"})
	rig.Await[event.MessageDelta](r, run)
	is(t, run.Cancel(r.Ctx), nil)
	o := r.Finish(run)
	is(t, o.Err, reins.ErrCancelled)
	equal(t, "the end", types(o)[3:], []string{"message.completed", "run.cancelled"})
	is(t, run.Cancel(r.Ctx), nil)
	r.Ask(s, "next")
	equal(t, "history", p.history(), []string{"open new"})
}

func TestCancelDuringSetupSendsNothing(t *testing.T) {
	var starts atomic.Int32
	p := &puppet{open: func(ctx context.Context, _ *conn, _ string) error {
		if starts.Add(1) == 1 {
			<-ctx.Done() // and then, like a careless harness, it succeeds
		}
		return nil
	}}
	r, s := stage(t, reins.Options{}, p)
	run := r.Submit(s, reins.Prompt{Text: "never"})
	testbed.Await(t, "the start", func() bool { return starts.Load() == 1 })
	is(t, run.Cancel(r.Ctx), nil)
	equal(t, "unsent", rig.Await[event.RunCancelled](r, run).Unsent, true)
	r.Ask(s, "next")
	equal(t, "turns sent", len(p.sent()), 1)
	equal(t, "context", p.lastTurn().Context, "")
}

func TestQueuedRunIsCancelledAtOnce(t *testing.T) {
	p := &puppet{}
	r, s := stage(t, reins.Options{}, p)
	first, second := r.Submit(s, reins.Prompt{Text: "wait"}), r.Submit(s, reins.Prompt{Text: "queued"})
	rig.Await[event.MessageDelta](r, first)
	is(t, second.Cancel(r.Ctx), nil)
	equal(t, "events", types(r.Finish(second)), []string{"run.started", "message.user", "run.cancelled"})
	pending := must(s.Pending(r.Ctx))
	equal(t, "pending", []any{len(pending), pending[0].ID()}, []any{1, first.ID()})
}

// deaf ignores an interrupt, and returns only when it is released.
func deaf(_ context.Context, c *conn, t *driver.Turn) error {
	released := make(chan struct{})
	c.Scope.Defer(func(context.Context) error {
		close(released)
		return nil
	})
	if say(t, "busy"); t.Text == "wait" {
		<-released
	}
	return nil
}

func TestHarnessThatIgnoresCancelIsKilled(t *testing.T) {
	for name, tt := range map[string]struct {
		grace time.Duration
		stop  func(*reins.Run, context.Context) error
	}{
		"after the grace": {20 * time.Millisecond, (*reins.Run).Cancel},
		"by Kill":         {time.Hour, (*reins.Run).Kill},
	} {
		t.Run(name, func(t *testing.T) {
			p := &puppet{prompt: deaf}
			r, s := stage(t, reins.Options{Limits: reins.Limits{Grace: tt.grace}}, p)
			run := r.Submit(s, reins.Prompt{Text: "wait"})
			rig.Await[event.MessageDelta](r, run)
			is(t, tt.stop(run, r.Ctx), nil)
			is(t, r.Finish(run).Err, reins.ErrCancelled)
			r.Ask(s, "next")
			equal(t, "history", p.history(), []string{"open new", "release", "open a1"})
		})
	}
}

func TestNoPhaseWaitsForEver(t *testing.T) {
	const short = 50 * time.Millisecond
	never := func(ctx context.Context, _ *conn, _ string) error {
		<-ctx.Done()
		return ctx.Err()
	}
	for name, tt := range map[string]struct {
		puppet  *puppet
		limits  reins.Limits
		timeout time.Duration
		want    string
	}{
		"start":   {&puppet{open: never}, reins.Limits{Start: short}, 0, "limits.start"},
		"silence": {&puppet{}, reins.Limits{Silence: short}, 0, "limits.silence"},
		"timeout": {&puppet{}, reins.Limits{}, short, "did not finish within 50ms"},
	} {
		t.Run(name, func(t *testing.T) {
			r, s := stage(t, reins.Options{Limits: tt.limits}, tt.puppet)
			o := r.Do(s, reins.Prompt{Text: "wait", Timeout: tt.timeout})
			equal(t, "code", o.Code(), event.CodeTimeout)
			holds(t, o.Err.Error(), tt.want)
			equal(t, "warned of a stall", o.Notices("stall") != "", name == "silence")
		})
	}
}

func TestFailuresNameTheNextStep(t *testing.T) {
	for code, want := range map[event.Code]string{
		event.CodeNeedsLogin:  "api_key_env",
		event.CodeRateLimited: "another harness",
		event.CodeContextFull: "reins sessions compact",
		event.CodeCrashed:     "again",
	} {
		t.Run(string(code), func(t *testing.T) {
			r, s := stage(t, reins.Options{}, &puppet{prompt: func(context.Context, *conn, *driver.Turn) error {
				return errors.Join(driver.Errorf(code, "it broke"), driver.ErrNotKept)
			}})
			o := r.Do(s, reins.Prompt{Text: "go"})
			failure, _ := errors.AsType[*reins.Error](o.Err)
			equal(t, "code", failure.Code, code)
			holds(t, failure.Message, "a: it broke. ", want)
			lacks(t, failure.Message, "not kept")
		})
	}
}

func TestRetriesAreNotSatThrough(t *testing.T) {
	for name, tt := range map[string]struct {
		code  event.Code
		wait  time.Duration
		gives bool
	}{
		"a lost login":     {event.CodeNeedsLogin, 0, true},
		"a long limit":     {event.CodeRateLimited, 2 * time.Hour, true},
		"a short limit":    {event.CodeRateLimited, time.Second, false},
		"a long overload":  {event.CodeOverloaded, 2 * time.Hour, false},
		"a dead overload":  {event.CodeOverloaded, 13 * time.Hour, true},
		"a short breakage": {event.CodeError, 0, false},
	} {
		t.Run(name, func(t *testing.T) {
			p := &puppet{prompt: func(ctx context.Context, _ *conn, t *driver.Turn) error {
				t.Retrying(driver.Errorf(tt.code, "no"), tt.wait)
				return ctx.Err()
			}}
			r, s := stage(t, reins.Options{Limits: reins.Limits{Retry: time.Hour}}, p)
			if o := r.Do(s, reins.Prompt{Text: "go"}); tt.gives {
				equal(t, "code", o.Code(), tt.code)
			} else {
				equal(t, "events", types(o)[2:], []string{"progress", "run.completed"})
			}
		})
	}
}

func TestCrashAtStartIsRetried(t *testing.T) {
	for crashes, want := range map[int32]event.Code{2: "", 3: event.CodeCrashed} {
		t.Run(fmt.Sprint(crashes), func(t *testing.T) {
			var starts atomic.Int32
			p := &puppet{open: func(_ context.Context, c *conn, _ string) error {
				c.Host.Notify(event.Notice{Text: "its hooks are off"})
				if starts.Add(1) <= crashes {
					return driver.Errorf(event.CodeCrashed, "database is locked")
				}
				return nil
			}}
			r, s := stage(t, reins.Options{}, p)
			o := r.Do(s, reins.Prompt{Text: "go"})
			equal(t, "code", o.Code(), want)
			equal(t, "notices", rig.All[event.Notice](o), []event.Notice{{Text: "its hooks are off"}})
			equal(t, "history", p.history()[:5], []string{"open new", "release", "open new", "release", "open new"})
		})
	}
}

func TestLateOutputNeverJoinsTheNextRun(t *testing.T) {
	var late driver.Verdict
	p := &puppet{prompt: func(ctx context.Context, c *conn, t *driver.Turn) error {
		if first := c.sent()[0]; t.Text == "two" {
			say(&first, "belated")
			late = first.Authorize(ctx, driver.Action{Tool: event.Tool{Kind: event.Shell, Command: "true"}})
		}
		return obey(ctx, c, t)
	}}
	r, s := stage(t, reins.Options{}, p)
	first := r.Do(s, reins.Prompt{Text: "one", Settings: reins.Settings{Allow: []string{"shell"}}})
	lacks(t, r.Ask(s, "two").String(), "belated")
	equal(t, "allowed", late.Allow, false)
	var all rig.Outcome
	for e, err := range s.Events(r.Ctx, 0) {
		all.Events = append(all.Events, must(e, err))
	}
	equal(t, "notices", rig.All[event.Notice](all), []event.Notice{{Topic: "late_output", Text: "belated", Run: first.Events[0].Run}})
}

func TestLongTextsAreKeptWhole(t *testing.T) {
	line := "é\"<\u2028 " + strings.Repeat("x", 1000) + "\n"
	long := strings.Repeat(line, 1000)
	p := &puppet{prompt: func(_ context.Context, _ *conn, t *driver.Turn) error {
		t.Emit(event.ToolCompleted{ID: "t", Output: long})
		for range 1000 {
			say(t, line)
		}
		return nil
	}}
	r, s := stage(t, reins.Options{}, p)
	o := r.Ask(s, long)
	equal(t, "the answer is whole", o.Text == long, true)
	for _, e := range o.Events {
		if size := len(must(e.MarshalJSON())); size > 256<<10 {
			t.Errorf("%s takes %d bytes", e.Type(), size)
		}
	}
	m := must(s.Messages(r.Ctx))
	equal(t, "messages are whole", []bool{m[0].Text == long, m[1].Tool.Output == long, m[2].Text == long}, []bool{true, true, true})
}

func TestRunningTotalsAreChargedOnce(t *testing.T) {
	totals := map[string]int64{"first": 1000, "resumed": 1800, "forked": 2100, "restarted": 50}
	p := &puppet{extend: forking, prompt: func(ctx context.Context, c *conn, t *driver.Turn) error {
		for range 2 {
			t.Total(event.Usage{Input: new(totals[t.Text])})
		}
		return obey(ctx, c, t)
	}}
	r, s := stage(t, reins.Options{}, p)
	equal(t, "first", r.Ask(s, "first").Usage, event.Usage{Input: new(int64(1000))})
	s = r.Restart(s)
	equal(t, "resumed", *r.Ask(s, "resumed").Usage.Input, 800)
	equal(t, "forked", *r.Ask(must(s.Fork(r.Ctx, reins.ForkOptions{})), "forked").Usage.Input, 300)
	equal(t, "restarted", *r.Ask(s, "restarted").Usage.Input, 50)
}

type steering struct {
	*conn
	heard chan string
}

func (s steering) Steer(_ context.Context, text string) error {
	if text == "too late" {
		return errors.New("the turn has ended")
	}
	s.heard <- text
	return nil
}

func TestSteer(t *testing.T) {
	heard := make(chan string, 1)
	p := &puppet{
		extend: func(c *conn) driver.Conn { return steering{c, heard} },
		prompt: func(_ context.Context, _ *conn, t *driver.Turn) error {
			if say(t, "re: "+t.Text); t.Text == "go" {
				t.Emit(event.MessageCompleted{ID: "2", Text: "and: " + <-heard})
			}
			return nil
		},
	}
	r, s := stage(t, reins.Options{}, p)
	run := r.Submit(s, reins.Prompt{Text: "go", Settings: reins.Settings{Permission: reins.ReadOnly}})
	refused := must(run.Steer(r.Ctx, reins.Prompt{Text: "too late"}))
	equal(t, "joined", must(run.Steer(r.Ctx, reins.Prompt{Text: "left"})) == nil, true)

	o := r.Finish(run)
	equal(t, "answer", o.Text, "and: left")
	equal(t, "the second message", rig.All[event.MessageUser](o)[1].Text, "left")
	equal(t, "permission", rig.Await[event.RunStarted](r, refused).Permission, "readonly")
	equal(t, "queued answer", r.Finish(refused).Text, "re: too late")
	equal(t, "after the end", r.Finish(must(run.Steer(r.Ctx, reins.Prompt{Text: "more"}))).Text, "re: more")
}

func TestSteerIsQueuedWhereTheHarnessHasNone(t *testing.T) {
	r, s := stage(t, reins.Options{}, &puppet{})
	run := r.Submit(s, reins.Prompt{Text: "wait"})
	queued := must(run.Steer(r.Ctx, reins.Prompt{Text: "then this"}))
	is(t, run.Cancel(r.Ctx), nil)
	equal(t, "answer", r.Finish(queued).Text, "re: then this")
}

type verdict struct {
	Score int `json:"score"`
}

func TestTypedAsksAgainUntilTheAnswerFits(t *testing.T) {
	p := &puppet{prompt: func(_ context.Context, c *conn, t *driver.Turn) error {
		say(t, []string{"Seven.", `{"score":"7"}`, "Sure:\n```json\n{\"score\": 7}\n```"}[len(c.sent())-1])
		return nil
	}}
	r, s := stage(t, reins.Options{}, p)
	equal(t, "value", must(reins.Typed[verdict](r.Ctx, s, reins.Prompt{Text: "rate it"})), verdict{7})
	holds(t, p.sent()[0].Context, `"type":"integer"`)
	holds(t, p.sent()[1].Context, "no JSON")
}

type shaping struct{ *conn }

func (shaping) Shape(json.RawMessage) bool { return true }

func TestNativeStructuredOutputIsValidatedToo(t *testing.T) {
	p := &puppet{
		extend: func(c *conn) driver.Conn { return shaping{c} },
		prompt: func(_ context.Context, _ *conn, t *driver.Turn) error {
			t.Structured([]byte(`{"score":"high"}`))
			return nil
		},
	}
	r, s := stage(t, reins.Options{}, p)
	_, err := reins.Typed[verdict](r.Ctx, s, reins.Prompt{Text: "rate it"})
	holds(t, fmt.Sprint(err), "in 3 tries")
	equal(t, "first context", p.sent()[0].Context, "")
}

func TestDoCancelsTheRunWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r, s := stage(t, reins.Options{}, &puppet{prompt: func(ctx context.Context, c *conn, t *driver.Turn) error {
		cancel()
		return obey(ctx, c, t)
	}})
	_, err := s.Do(ctx, reins.Prompt{Text: "wait"})
	is(t, err, context.Canceled)
	r.Ask(s, "the queue has moved on")
}
