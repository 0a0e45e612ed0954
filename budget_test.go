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
			say(t, "more")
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
