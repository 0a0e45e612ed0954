package reins_test

import (
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed/rig"
)

func TestABudgetStopsOneRunAtItsLimit(t *testing.T) {
	spare := &puppet{name: "b"}
	r, s := stage(t, reins.Options{}, &puppet{prompt: func(ctx context.Context, _ *conn, t *driver.Turn) error {
		for n := int64(1); n <= 10 && ctx.Err() == nil; n++ {
			t.Emit(event.ToolCompleted{Name: "more"})
			t.Emit(event.UsageUpdated{CacheRead: new(90 * n), Output: new(10 * n), CostUSD: new(0.125 * float64(n))})
		}
		return ctx.Err()
	}}, spare)
	do := func(settings reins.Settings) rig.Outcome {
		settings.Fallback = []string{"b"}
		return r.Do(s, reins.Prompt{Text: "go", Settings: settings})
	}

	o := do(reins.Settings{MaxTokens: 250, MaxCost: 5})
	equal(t, "code", o.Code(), event.CodeOverBudget)
	holds(t, o.Err.Error(), "stopped at 300 tokens", "limit is 250 tokens", "--max-tokens")
	o = do(reins.Settings{MaxCost: 0.375})
	holds(t, fmt.Sprint(o.Err), "stopped at $0.375,", "limit is $0.375.", "--max-cost")
	equal(t, "its usage", o.Usage.Tokens(), 300)
	equal(t, "turns of the fallback", len(spare.sent()), 0)

	o = do(reins.Settings{MaxTokens: 1001})
	is(t, o.Err, nil)
	equal(t, "notices", o.Notices("budget"), "")
	for _, bad := range []reins.Settings{{MaxCost: -1}, {MaxCost: math.NaN()}, {MaxCost: math.Inf(1)}, {MaxTokens: -1}} {
		is(t, r.Check(reins.Prompt{Text: "go", Settings: bad}), reins.ErrInvalid)
	}
}

func TestARunThatReachesItsLimitMayEndButNotGoOn(t *testing.T) {
	for name, next := range map[string]act{
		"it ends":      answering("Done."),
		"it says more": obey,
		"it thinks": func(_ context.Context, _ *conn, t *driver.Turn) error {
			t.Emit(event.ThoughtDelta{Text: "Hm."})
			return nil
		},
		"it calls a tool": func(ctx context.Context, _ *conn, turn *driver.Turn) error {
			if turn.Authorize(ctx, driver.Action{Tool: event.Tool{Kind: event.Shell, Command: "make"}}).Allow {
				t.Error("a call was allowed past the limit")
			}
			return nil
		},
		"it would fail over":       limited,
		"its schema is not fitted": answering("Done."),
	} {
		t.Run(name, func(t *testing.T) {
			a, b := &puppet{prompt: func(ctx context.Context, c *conn, t *driver.Turn) error {
				say(t, "Done.")
				t.Emit(event.UsageUpdated{Output: new(int64(120))})
				return next(ctx, c, t)
			}}, &puppet{name: "b"}
			r, s := stage(t, reins.Options{}, a, b)
			p := reins.Prompt{Text: "go", Settings: reins.Settings{MaxTokens: 100, Permission: reins.Auto, Fallback: []string{"b"}}}
			if name == "its schema is not fitted" {
				p.Schema = []byte(`{"type":"object"}`)
			}
			o := r.Do(s, p)
			equal(t, "turns", len(a.sent()), 1)
			equal(t, "the fallback's history", b.history(), nil)
			if name != "it ends" {
				equal(t, "code", o.Code(), event.CodeOverBudget)
				return
			}
			is(t, o.Err, nil)
			equal(t, "answer", o.Text, "Done.")
			holds(t, o.Notices("budget"), "took the run to 120 tokens", "limit was 100 tokens")
		})
	}
}

func TestABudgetHoldsAcrossAFailover(t *testing.T) {
	unpriced := &puppet{name: "b", claims: map[driver.Feature]driver.Claim{driver.Cost: {Limit: "it reports no cost"}}}
	costing := func(next act) act {
		return func(ctx context.Context, c *conn, t *driver.Turn) error {
			t.Emit(event.UsageUpdated{CostUSD: new(0.75)})
			return next(ctx, c, t)
		}
	}
	r, s := stage(t, reins.Options{}, &puppet{prompt: costing(limited)}, unpriced, &puppet{name: "c", prompt: costing(obey)})
	p := reins.Prompt{Text: "go", Settings: reins.Settings{MaxCost: 1, Fallback: []string{"b", "c"}}}
	o := r.Do(s, p)
	holds(t, o.Notices("failover"), "skipped. b: cannot keep a limit of $1.00")
	holds(t, fmt.Sprint(o.Err), "c: was stopped at $1.50")
	equal(t, "b's history", unpriced.history(), nil)

	p.Settings.BestEffort = true
	o = r.Do(s, p)
	is(t, o.Err, nil)
	holds(t, o.Notices("budget"), "b has reported no cost")
}

func TestABudgetCountsAndStopsSubagentsAtAnyDepth(t *testing.T) {
	aside := make(chan struct{})
	plays := map[string]func(*turn){
		"lead": func(t *turn) {
			spend(t, 30)
			t.call("agent_start", `{"prompt":"aside","background":true}`)
			<-aside
			t.call("agent_start", `{"prompt":"middle"}`)
		},
		"aside":  func(t *turn) { spend(t, 30); close(aside); <-t.ctx.Done() },
		"middle": func(t *turn) { spend(t, 30); t.call("agent_start", `{"prompt":"leaf"}`) },
		"leaf":   func(t *turn) { spend(t, 30); <-t.ctx.Done() },
	}
	r, s := stageHub(t, reins.Options{}, nil, newModel("a", plays))
	run := r.Submit(s, reins.Prompt{Text: "lead", Settings: reins.Settings{MaxTokens: 100}})
	o := r.Finish(run)
	equal(t, "code", o.Code(), event.CodeOverBudget)
	holds(t, fmt.Sprint(o.Err), "stopped at 120 tokens")
	cancelled := 0
	for e, err := range run.Tree(r.Ctx) {
		if _, ok := must(e, err).Data.(event.RunCancelled); ok {
			cancelled++
		}
	}
	equal(t, "subagents cancelled", cancelled, 3)
}

func TestABudgetThatCannotBeKeptIsSaidSo(t *testing.T) {
	plays := map[string]func(*turn){
		"delegate": saying("agent_start", `{"harness":"b","prompt":"hi"}`),
		"loop": func(t *turn) {
			spend(t, 1)
			for n := range 8 {
				t.Emit(event.ToolCompleted{ID: fmt.Sprint(n), Name: "look"})
			}
		},
	}
	a, b := newModel("a", plays), newModel("b", plays)
	b.claims = map[driver.Feature]driver.Claim{driver.Cost: {Limit: "it reports no cost"}}
	r, s := stageHub(t, reins.Options{}, nil, a, b)
	do := func(text string, settings reins.Settings) rig.Outcome {
		return r.Do(s, reins.Prompt{Text: text, Settings: settings})
	}

	holds(t, do("delegate", reins.Settings{MaxCost: 2}).Text, "b: cannot keep a limit of $2.00")
	o := do("loop", reins.Settings{MaxCost: 2})
	holds(t, o.Notices("budget"), "a has reported no cost")
	equal(t, "the event before the last", types(o)[len(o.Events)-2], "tool.completed")

	o = do("hi", reins.Settings{Harness: "b", MaxCost: 2})
	equal(t, "code", o.Code(), event.CodeUnsupported)
	holds(t, fmt.Sprint(o.Err), "it reports no cost", "--best-effort")
	equal(t, "turns sent", len(b.sent()), 0)
	o = do("hi", reins.Settings{Harness: "b", MaxCost: 2, BestEffort: true})
	is(t, o.Err, nil)
	holds(t, o.Notices("budget"), "the limit of $2.00 cannot be kept")
}
