package reins_test

import (
	"context"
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

type act = func(context.Context, *conn, *driver.Turn) error

// acts has a puppet do one act a turn, and then obey.
func acts(all ...act) act {
	return func(ctx context.Context, c *conn, t *driver.Turn) error {
		if n := len(c.sent()); n <= len(all) {
			return all[n-1](ctx, c, t)
		}
		return obey(ctx, c, t)
	}
}

// refusal is a failure that ends after a while, or that does not tell if that is zero.
func refusal(code event.Code, lasting time.Duration) *driver.Error {
	err := driver.Errorf(code, "no more for you")
	if lasting != 0 {
		err.Resets = time.Now().Add(lasting)
	}
	return err
}

func refuse(code event.Code, lasting time.Duration) act {
	return func(context.Context, *conn, *driver.Turn) error { return refusal(code, lasting) }
}

var limited = refuse(event.CodeRateLimited, time.Hour)

// editing changes a file, spends ten tokens, and goes on to the next act.
func editing(file string, next act) act {
	return func(ctx context.Context, c *conn, t *driver.Turn) error {
		t.Emit(event.ToolCompleted{ID: "call_1", Kind: event.Edit, Paths: []string{file}})
		t.Emit(event.UsageUpdated{Output: new(int64(10))})
		return next(ctx, c, t)
	}
}

func answering(text string) act {
	return func(_ context.Context, _ *conn, t *driver.Turn) error {
		t.Emit(event.MessageCompleted{Text: text})
		return nil
	}
}

func orElse(text string, fallback ...string) reins.Prompt {
	return reins.Prompt{Text: text, Settings: reins.Settings{Fallback: append([]string{}, fallback...)}}
}

func whole(t driver.Turn) string { return t.Context + "\n" + t.Text }

func moves(o rig.Outcome) (all []string) {
	for _, m := range rig.All[event.HarnessSwitched](o) {
		all = append(all, strings.TrimSpace(fmt.Sprint(m.From, ">", m.To, " ", m.Cause)))
	}
	return all
}

func cooldownOf(r *rig.Rig, harness string) *reins.Cooldown {
	return must(r.Probe(r.Ctx, harness))[0].Cooldown
}

func TestFailoverCarriesTheSameRunOn(t *testing.T) {
	asked := make(chan struct{})
	a := &puppet{prompt: editing("first.go", func(ctx context.Context, _ *conn, t *driver.Turn) error {
		t.Emit(event.ToolStarted{ID: "call_2", Kind: event.Shell, Command: "make"})
		go t.Authorize(context.WithoutCancel(ctx), driver.Action{Tool: event.Tool{Kind: event.Shell, Command: "make"}})
		<-asked
		say(t, "Nearly")
		return refusal(event.CodeRateLimited, time.Hour)
	})}
	b := &puppet{name: "b", prompt: editing("second.go", answering("Nearly"))}
	r, s := stage(t, reins.Options{Harnesses: map[string]reins.Harness{"b": {Model: "small"}}}, a, b)
	run := r.Submit(s, reins.Prompt{Text: "apple", Wait: true, Settings: reins.Settings{Model: "big", Effort: "high", Fallback: []string{"b"}}})
	rig.Await[event.RequestOpened](r, run)
	close(asked)

	o := r.Finish(run)
	var outline []string
	for _, e := range o.Events {
		outline = append(outline, e.Source.Harness+"/"+e.Source.Model+" "+e.Type())
	}
	equal(t, "events", outline, []string{
		"a/big run.started", "a/big message.user", "a/big tool.started", "a/big tool.completed", "a/big usage.updated",
		"a/big tool.started", "a/big request.opened", "a/big message.delta", "a/big request.resolved",
		"a/big message.completed", "a/big tool.failed", "a/big notice",
		"b/small harness.switched", "b/small tool.started", "b/small tool.completed", "b/small usage.updated",
		"b/small message.delta", "b/small message.completed", "b/small run.completed",
	})
	equal(t, "switch", rig.All[event.HarnessSwitched](o), []event.HarnessSwitched{{From: "a", To: "b", Cause: event.CodeRateLimited, Turns: 1}})
	equal(t, "tokens", *o.Usage.Output, 20)
	holds(t, o.Notices("failover"), "a is rate limited until", "(in 1h): no more for you.")
	holds(t, whole(b.lastTurn()), "apple", "edit: first.go (done)", "shell: make (failed)", "Nearly", "do not repeat them")
	equal(t, "b's model and effort", b.lastTurn().Model+b.lastTurn().Effort, "small")
	equal(t, "a's history", a.history(), []string{"open new", "release"})
	equal(t, "the session's harness", must(s.Info(r.Ctx)).Settings.Harness, "a")
}

func TestACoolingHarnessIsSkippedAndThenGetsWhatItMissed(t *testing.T) {
	for _, injects := range []bool{false, true} {
		t.Run(fmt.Sprint("injecting ", injects), func(t *testing.T) {
			a := &puppet{prompt: acts(obey, editing("first.go", limited))}
			if injects {
				a.extend = func(c *conn) driver.Conn { return injecting{c} }
			}
			b := &puppet{name: "b", prompt: acts(editing("second.go", answering("Finished.")))}
			r, s := stage(t, reins.Options{}, a, b)
			r.Ask(s, "apple")
			r.Do(s, orElse("berry", "b"))
			holds(t, whole(b.lastTurn()), ">apple<", "berry", "first.go")

			s = r.Restart(s)
			equal(t, "cause", cooldownOf(r, "a").Cause, event.CodeRateLimited)
			o := r.Do(s, orElse("cherry", "b"))
			holds(t, o.Notices("failover"), "a is rate limited until", "Going on with b.")
			equal(t, "source of the start", o.Events[0].Source.Harness, "b")
			equal(t, "switches", moves(o), nil)
			equal(t, "b's next turn", whole(b.lastTurn()), "\ncherry")
			equal(t, "a's turns", len(a.sent()), 2)

			fork := must(s.Fork(r.Ctx, reins.ForkOptions{}))
			o = r.Ask(s, "date") // with no fallback, a is simply tried
			equal(t, "switch", rig.All[event.HarnessSwitched](o), []event.HarnessSwitched{{From: "b", To: "a", Resumed: true, Turns: 2}})
			told := whole(a.lastTurn()) + strings.Join(a.history(), "\n")
			holds(t, told, "b took over", "second.go", "Finished.", "re: cherry")
			lacks(t, told, "apple", "berry", "first.go")
			equal(t, "cool-down after a success", cooldownOf(r, "a"), nil)
			r.Ask(s, "elder")
			equal(t, "a's next context", a.lastTurn().Context, "")

			before := len(a.history())
			r.Ask(fork, "fig")
			holds(t, whole(a.lastTurn())+strings.Join(a.history()[before:], "\n"), "berry", "first.go", "second.go", "re: cherry")
		})
	}
}

func TestAPromptThatGotNowhereIsSentAsItIs(t *testing.T) {
	loggedOut := func(context.Context, *conn, string) error { return refusal(event.CodeNeedsLogin, 0) }
	for cause, a := range map[event.Code]*puppet{
		event.CodeRateLimited: {prompt: limited},
		event.CodeOverloaded:  {prompt: refuse(event.CodeOverloaded, 0)},
		event.CodeNeedsLogin:  {open: loggedOut},
	} {
		t.Run(string(cause), func(t *testing.T) {
			b := &puppet{name: "b"}
			r, s := stage(t, reins.Options{}, a, b)
			o := r.Do(s, orElse("apple", "b"))
			equal(t, "b's turn", whole(b.lastTurn()), "\napple")
			equal(t, "switches", moves(o), []string{"a>b " + string(cause)})
		})
	}
}

func TestOtherFailuresDoNotFailOver(t *testing.T) {
	codes := []event.Code{event.CodeError, event.CodeCrashed, event.CodeContextFull, event.CodeUnsupported}
	a, b := &puppet{}, &puppet{name: "b"}
	a.prompt = func(_ context.Context, _ *conn, t *driver.Turn) error {
		return refusal(event.Code(strings.TrimPrefix(t.Text, "/")), 0)
	}
	r, s := stage(t, reins.Options{}, a, b)
	for _, code := range codes {
		equal(t, "code", r.Do(s, orElse(string(code), "b")).Code(), code)
	}
	equal(t, "a slash command", r.Do(s, orElse("/rate_limited", "b")).Code(), event.CodeRateLimited)
	equal(t, "b's history", b.history(), nil)
}

func TestANewLoginIsUsedAtOnce(t *testing.T) {
	r, s := stage(t, reins.Options{}, &puppet{prompt: acts(refuse(event.CodeNeedsLogin, 0))}, &puppet{name: "b"})
	holds(t, r.Do(s, orElse("apple", "b")).Notices("failover"), "a: no more for you.", "api_key_env")
	equal(t, "switches", moves(r.Do(s, orElse("berry", "b"))), []string{"b>a"})
}

// retrying reports a retry, and succeeds unless it is interrupted for that.
func retrying(code event.Code, wait time.Duration) act {
	return func(ctx context.Context, _ *conn, t *driver.Turn) error {
		if t.Retrying(refusal(code, 0), wait); ctx.Err() == nil {
			say(t, "got through")
		}
		return ctx.Err()
	}
}

func TestRetriesAreCutShortOnlyForAFallback(t *testing.T) {
	for name, c := range map[string]struct {
		code     event.Code
		wait     time.Duration
		fallback []string
		want     string
	}{
		"a rate limit":                {event.CodeRateLimited, time.Millisecond, []string{"b"}, "re: apple"},
		"a rate limit, alone":         {event.CodeRateLimited, time.Millisecond, nil, "got through"},
		"a fallback that isn't there": {event.CodeRateLimited, time.Millisecond, []string{"missing"}, "got through"},
		"a server's blip":             {event.CodeOverloaded, time.Second, []string{"b"}, "got through"},
		"an overload":                 {event.CodeOverloaded, 10 * time.Second, []string{"b"}, "re: apple"},
		"an overload, alone":          {event.CodeOverloaded, 10 * time.Second, nil, "got through"},
	} {
		t.Run(name, func(t *testing.T) {
			opts := reins.Options{Harnesses: map[string]reins.Harness{"missing": {Driver: "b", Command: []string{"/no/such/program"}}}}
			r, s := stage(t, opts, &puppet{prompt: retrying(c.code, c.wait)}, &puppet{name: "b"})
			equal(t, "answer", r.Do(s, orElse("apple", c.fallback...)).Text, c.want)
		})
	}
}

func TestWithNoHarnessLeftEachIsNamed(t *testing.T) {
	a, b := &puppet{prompt: acts(editing("first.go", limited))}, &puppet{name: "b", prompt: acts(refuse(event.CodeOverloaded, 0))}
	r, s := stage(t, reins.Options{Harnesses: map[string]reins.Harness{"c": {Driver: "b", Command: []string{"/no/such/program"}}}}, a, b)
	o := r.Do(s, orElse("apple", "b", "c"))
	equal(t, "code", o.Code(), event.CodeRateLimited)
	holds(t, o.Err.Error(), "a is rate limited until", "(in 1h)", "b is overloaded, and rests until", "(in 1m)", "\n  c: ", "--wait-for-reset")
	equal(t, "source of the ending", o.Events[len(o.Events)-1].Source.Harness, "b")
	equal(t, "estimated", []bool{cooldownOf(r, "a").Estimated, cooldownOf(r, "b").Estimated}, []bool{false, true})

	// A reset that was told is believed, and a guess is not.
	o = r.Do(s, orElse("berry", "c"))
	equal(t, "unsent", rig.All[event.RunFailed](o)[0].Unsent, true)
	equal(t, "answer", r.Do(s, orElse("cherry", "b")).Text, "re: cherry")
	equal(t, "a's turns", len(a.sent()), 1)
}

func TestAHarnessThatNobodyRelievedIsHandedNothing(t *testing.T) {
	a, b := &puppet{prompt: acts(editing("first.go", limited))}, &puppet{name: "b", prompt: limited}
	r, s := stage(t, reins.Options{}, a, b)
	equal(t, "code", r.Do(s, orElse("apple", "b")).Code(), event.CodeRateLimited)
	r.Ask(s, "berry")
	equal(t, "a's turn", whole(a.lastTurn()), "\nberry")
}

func TestARunGoesBackToAHarnessThatHasCooled(t *testing.T) {
	const brief = 50 * time.Millisecond
	a := &puppet{prompt: acts(editing("first.go", refuse(event.CodeRateLimited, brief)), answering("Finished."))}
	b := &puppet{name: "b", prompt: editing("second.go", func(ctx context.Context, c *conn, t *driver.Turn) error {
		time.Sleep(brief)
		return limited(ctx, c, t)
	})}
	r, s := stage(t, reins.Options{}, a, b)
	o := r.Do(s, orElse("apple", "b"))
	equal(t, "switches", moves(o), []string{"a>b rate_limited", "b>a rate_limited"})
	holds(t, whole(a.lastTurn()), "second.go", "do not repeat them")
	lacks(t, whole(a.lastTurn()), "apple", "first.go")

	b.prompt = nil
	r.Do(s, on("b", "berry"))
	holds(t, b.lastTurn().Context, "Finished.")
	lacks(t, b.lastTurn().Context, "apple", "first.go", "second.go")
}

func TestWaitingForAResetCanBeSteeredAndCancelled(t *testing.T) {
	a := &puppet{prompt: acts(editing("first.go", limited), obey, answering("Finished."), limited)}
	r, s := stage(t, reins.Options{}, a)
	patient := reins.Prompt{Text: "apple", Settings: reins.Settings{WaitForReset: true}}
	run := r.Submit(s, patient)
	holds(t, rig.Await[event.Progress](r, run).Text, "Waiting for a until", "(in 1h)")
	equal(t, "queued", must(run.Steer(r.Ctx, reins.Prompt{Text: "and berry"})) != nil, false)

	other := r.Another()
	other.Ask(other.Begin(reins.Settings{}), "a success ends the cool-down")
	o := r.Finish(run)
	equal(t, "answer", o.Text, "Finished.")
	equal(t, "switches", moves(o), nil)
	holds(t, whole(a.lastTurn()), "and berry", "do not repeat them")
	lacks(t, whole(a.lastTurn()), "apple", "first.go")

	run = r.Submit(s, patient)
	rig.Await[event.Progress](r, run)
	must(0, run.Cancel(r.Ctx))
	is(t, r.Finish(run).Err, reins.ErrCancelled)
}

func TestTheEarliestResetIsWaitedFor(t *testing.T) {
	a, b := &puppet{prompt: limited}, &puppet{name: "b", prompt: acts(refuse(event.CodeOverloaded, 200*time.Millisecond), answering("Finished."))}
	r, s := stage(t, reins.Options{}, a, b)
	o := r.Do(s, reins.Prompt{Text: "apple", Settings: reins.Settings{Fallback: []string{"b"}, WaitForReset: true}})
	equal(t, "answer", o.Text, "Finished.")
	holds(t, o.Notices("failover"), "Waiting for b")
	equal(t, "turns", []int{len(a.sent()), len(b.sent())}, []int{1, 2})
}

func TestNoResetMendsALostLogin(t *testing.T) {
	loggedOut := refuse(event.CodeNeedsLogin, 0)
	r, s := stage(t, reins.Options{}, &puppet{prompt: loggedOut}, &puppet{name: "b", prompt: loggedOut})
	o := r.Do(s, reins.Prompt{Text: "apple", Settings: reins.Settings{Fallback: []string{"b"}, WaitForReset: true}})
	equal(t, "code", o.Code(), event.CodeNeedsLogin)
	lacks(t, o.Err.Error(), "--wait-for-reset")
}

func TestSafetyAFallbackMustKeepThePermissions(t *testing.T) {
	for name, c := range map[string]struct {
		settings reins.Settings
		why      string
	}{
		"ask":         {reins.Settings{}, "cannot keep the permission mode ask"},
		"no-shell":    {reins.Settings{Permission: reins.NoShell}, "cannot keep the permission mode no-shell"},
		"plan mode":   {reins.Settings{Permission: reins.Auto, Mode: reins.ModePlan}, "cannot keep the permission mode readonly"},
		"a deny rule": {reins.Settings{Permission: reins.Auto, Deny: []string{"shell:rm *"}}, "cannot keep the deny rules"},
		"best effort": {reins.Settings{Permission: reins.ReadOnly, BestEffort: true}, "cannot keep the permission mode readonly"},
		"auto":        {reins.Settings{Permission: reins.Auto}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			leaky := &puppet{name: "leaky", open: func(_ context.Context, c *conn, _ string) error {
				return c.Host.Disclose(driver.Leak{Kinds: []event.Kind{event.Shell}, Reason: "runs commands unasked"})
			}}
			r, s := stage(t, reins.Options{}, &puppet{prompt: limited}, leaky, &puppet{name: "c"})
			c.settings.Fallback = []string{"leaky", "c"}
			o := r.Do(s, reins.Prompt{Text: "apple", Settings: c.settings})
			if c.why == "" {
				equal(t, "switches", moves(o), []string{"a>leaky rate_limited"})
				return
			}
			equal(t, "switches", moves(o), []string{"a>c rate_limited"})
			equal(t, "turns of the leaky one", len(leaky.sent()), 0)
			holds(t, o.Notices("failover"), "skipped. leaky: "+c.why, "runs commands unasked")
		})
	}
}

func TestSafetyAPromptThatAFallbackBlocksGoesNoFurther(t *testing.T) {
	blocks := func(context.Context, *conn, *driver.Turn) error { return errors.New("a hook blocked the prompt") }
	c := &puppet{name: "c"}
	r, s := stage(t, reins.Options{}, &puppet{prompt: limited}, &puppet{name: "b", prompt: blocks}, c)
	holds(t, r.Do(s, orElse("apple", "b", "c")).Err.Error(), "b: a hook blocked")
	equal(t, "c's history", c.history(), nil)
}

func TestTwoAccountsOfOneCLIAreTwoHarnesses(t *testing.T) {
	a := &puppet{prompt: func(ctx context.Context, c *conn, t *driver.Turn) error {
		if c.Harness.Getenv("ACCOUNT") == "" {
			return limited(ctx, c, t)
		}
		return obey(ctx, c, t)
	}}
	r, s := stage(t, reins.Options{Harnesses: map[string]reins.Harness{"work": {Driver: "a", Env: map[string]string{"ACCOUNT": "work"}}}}, a)
	equal(t, "switches", moves(r.Do(s, orElse("apple", "a", " work", "work"))), []string{"a>work rate_limited"})
	equal(t, "history", a.history(), []string{"open new", "release", "open new"})
	equal(t, "cooling", []bool{cooldownOf(r, "a") != nil, cooldownOf(r, "work") != nil}, []bool{true, false})

	elsewhere := rig.Open(t, r.Bed, reins.Options{Drivers: []driver.Driver{a}}) // whose endpoint is another
	equal(t, "the cool-down of the same name on another endpoint", cooldownOf(elsewhere, "a"), nil)
}

func TestTheRequestArrivesWholeWithItsSchemaAndAttachments(t *testing.T) {
	b := &puppet{name: "b", claims: native(driver.ImageInput, driver.FileInput), prompt: answering(`{"ok":true}`)}
	r, s := stage(t, reins.Options{}, &puppet{prompt: editing("first.go", limited)}, b)
	p := orElse(strings.Repeat("apple ", 10_000)+"core"+strings.Repeat(" apple", 10_000), "b")
	p.Schema = []byte(`{"type":"object","required":["ok"]}`)
	p.Attachments = []reins.Attachment{{Name: "a.png", MediaType: "image/png", Data: []byte("x")}, {Name: "a.txt", Data: []byte("x")}}
	equal(t, "output", string(r.Do(s, p).Output), `{"ok":true}`)
	turn := b.lastTurn()
	equal(t, "the request is whole", strings.HasSuffix(turn.Text, p.Text), true)
	holds(t, turn.Context, "edit: first.go", `"required":["ok"]`)
	equal(t, "images and files", []int{len(turn.Images), len(turn.Files)}, []int{1, 1})
}

func TestAnAcceptedPlanIsCarriedOutByTheFallback(t *testing.T) {
	propose := func(next act) act {
		return func(ctx context.Context, c *conn, t *driver.Turn) error {
			t.Ask(ctx, event.RequestOpened{Kind: event.Plan, Plan: "Peel it."})
			return next(ctx, c, t)
		}
	}
	for name, a := range map[string]act{
		"limited while it plans":  editing("notes", limited),
		"limited once accepted":   propose(limited),
		"limited while it builds": acts(propose(obey), editing("first.go", limited)),
	} {
		t.Run(name, func(t *testing.T) {
			b := &puppet{name: "b", prompt: func(ctx context.Context, c *conn, t *driver.Turn) error {
				if c.Policy.Permission == driver.ReadOnly {
					return propose(obey)(ctx, c, t)
				}
				return answering("built under "+string(c.Policy.Permission))(ctx, c, t)
			}}
			accept := func(context.Context, event.RequestOpened) reins.Reply { return reins.Reply{Decision: event.Accept} }
			r, _ := stage(t, reins.Options{Ask: accept}, &puppet{prompt: a}, b)
			o := r.Ask(r.Begin(reins.Settings{Mode: reins.ModePlan, Permission: reins.Auto, Fallback: []string{"b"}}), "apple")
			equal(t, "answer", o.Text, "built under auto")
			equal(t, "plans", len(rig.All[event.RequestOpened](o)), 1)
			holds(t, whole(b.sent()[0]), ">apple<")
			holds(t, b.lastTurn().Text, "I accept this plan", "Peel it.")
		})
	}
}

func TestSteeringAndCancelReachTheFallback(t *testing.T) {
	steerable := func(c *conn) driver.Conn { return listening{c} }
	steered := make(chan struct{})
	a := &puppet{extend: steerable, prompt: func(ctx context.Context, c *conn, t *driver.Turn) error {
		<-steered
		return limited(ctx, c, t)
	}}
	b := &puppet{name: "b", extend: steerable, prompt: func(ctx context.Context, _ *conn, t *driver.Turn) error {
		say(t, "working")
		<-ctx.Done()
		return ctx.Err()
	}}
	r, s := stage(t, reins.Options{}, a, b, &puppet{name: "c"})
	run := r.Submit(s, orElse("apple", "b", "c"))
	must(run.Steer(r.Ctx, reins.Prompt{Text: "berry"}))
	close(steered)
	rig.Await[event.MessageDelta](r, run)
	must(run.Steer(r.Ctx, reins.Prompt{Text: "cherry"}))
	must(0, run.Cancel(r.Ctx))

	o := r.Finish(run)
	is(t, o.Err, reins.ErrCancelled)
	equal(t, "switches", moves(o), []string{"a>b rate_limited"})
	holds(t, b.lastTurn().Context, "apple", "berry")
	equal(t, "b's history", b.history(), []string{"open new", "steer cherry"})
}

func TestWhatTheUserSaidOutlastsATurnTooLongToHandOver(t *testing.T) {
	steered := make(chan struct{})
	a := &puppet{extend: func(c *conn) driver.Conn { return listening{c} }, prompt: func(ctx context.Context, c *conn, t *driver.Turn) error {
		<-steered
		for n := range 60 {
			t.Emit(event.ToolCompleted{Kind: event.Shell, Command: fmt.Sprint("step", n), Output: strings.Repeat("x", 2000)})
		}
		return limited(ctx, c, t)
	}}
	b := &puppet{name: "b"}
	r, s := stage(t, reins.Options{}, a, b)
	run := r.Submit(s, orElse("apple", "b"))
	must(run.Steer(r.Ctx, reins.Prompt{Text: "leave the berry alone"}))
	close(steered)
	is(t, r.Finish(run).Err, nil)
	holds(t, whole(b.lastTurn()), "earlier steps", ">apple<", "leave the berry alone", "step0 (done)", "shell: step59 (done)")
}

func TestSteeringIsSaidAgainToAHarnessThatWasStoppedWithIt(t *testing.T) {
	steered := make(chan struct{})
	a := &puppet{extend: func(c *conn) driver.Conn { return listening{c} }, prompt: acts(func(context.Context, *conn, *driver.Turn) error {
		<-steered
		return refusal(event.CodeRateLimited, 50*time.Millisecond)
	})}
	r, s := stage(t, reins.Options{}, a)
	run := r.Submit(s, reins.Prompt{Text: "apple", Settings: reins.Settings{WaitForReset: true}})
	must(run.Steer(r.Ctx, reins.Prompt{Text: "and berry"}))
	close(steered)
	is(t, r.Finish(run).Err, nil)
	holds(t, whole(a.lastTurn()), "Carry on", "and berry")
}

type listening struct{ *conn }

func (c listening) Steer(_ context.Context, text string) error {
	c.record("steer %s", text)
	return nil
}

func TestBackgroundSubagentsOutliveAFailover(t *testing.T) {
	moved := make(chan struct{})
	var parentsTurn atomic.Bool
	a := newModel("a", map[string]func(*turn){
		"go": func(t *turn) {
			t.call("agent_start", `{"name":"x","prompt":"slow","harness":"b","background":true}`)
			t.Retrying(refusal(event.CodeRateLimited, time.Hour), 0)
		},
	})
	b := newModel("b", map[string]func(*turn){"slow": func(t *turn) {
		<-moved
		t.say("the result")
	}})
	b.prompt = func(ctx context.Context, c *conn, t *driver.Turn) error {
		if !parentsTurn.Swap(true) {
			close(moved)
		}
		return obey(ctx, c, t)
	}
	r, s := stageHub(t, reins.Options{}, nil, a, b)
	o := r.Do(s, orElse("go", "b"))
	equal(t, "outcome", rig.All[event.AgentFinished](o)[0].Outcome, "completed")
	holds(t, b.lastTurn().Context, "Subagent x finished:\nthe result")
}

func TestASubagentFailsOverToo(t *testing.T) {
	a := newModel("a", map[string]func(*turn){"go": saying("agent_start", `{"prompt":"apple"}`)})
	a.prompt = limited
	r, s := stageHub(t, reins.Options{}, nil, a, newModel("b", nil))
	o := r.Do(s, orElse("go", "b"))
	holds(t, o.Text, "re: apple")
	equal(t, "the parent's switches", moves(o), nil)
}

func TestFallbacksComeFromConfigUnlessSwitchedOff(t *testing.T) {
	a, b := newModel("a", nil), newModel("b", nil)
	a.prompt = limited
	r, s := stageHub(t, reins.Options{}, configured("fallback = ['b']\nwait_for_reset = true\n"), a, b)
	equal(t, "switches", moves(r.Ask(s, "apple")), []string{"a>b rate_limited"})
	holds(t, r.Do(s, orElse("berry")).Err.Error(), "a: no more for you.", "The reset is at", "(in 1h)")

	_, err := s.Submit(r.Ctx, orElse("cherry", "bb"))
	is(t, err, reins.ErrInvalid)
	holds(t, err.Error(), `fallback: unknown harness "bb"`)

	configured("\nfallback = ['bb']\n")(r.Bed)
	_, err = r.Restart(s).Submit(r.Ctx, reins.Prompt{Text: "date"})
	holds(t, err.Error(), `config.toml:2: fallback: unknown harness "bb"`)
}

func TestSafetyAnEmbedderCanBoundTheFallbacks(t *testing.T) {
	r, s := stage(t, reins.Options{OnlyFallbacks: []string{"c"}}, &puppet{prompt: limited}, &puppet{name: "b"}, &puppet{name: "c"})
	equal(t, "switches", moves(r.Do(s, orElse("apple", "b", "c"))), []string{"a>c rate_limited"})
}

func TestWarmingSkipsACoolingHarness(t *testing.T) {
	a, b := &puppet{prompt: limited}, &puppet{name: "b"}
	r, s := stage(t, reins.Options{}, a, b)
	r.Do(s, orElse("apple"))
	must(0, r.Begin(reins.Settings{Fallback: []string{"b"}}).Warm(r.Ctx, reins.Settings{}))
	testbed.Await(t, "b to start", func() bool { return len(b.history()) > 0 })
	equal(t, "a's history", a.history(), []string{"open new"})
}
