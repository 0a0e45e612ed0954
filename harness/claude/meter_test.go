package claude

import (
	"context"
	"math"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/reinstest"
)

// used returns the latest report of usage.
func used(r *recorder) (latest event.UsageUpdated) {
	for _, latest = range emitted[event.UsageUpdated](r) {
	}
	return latest
}

func TestABudgetedTurnTellsItsOwnCostAsItGoes(t *testing.T) {
	l := newLab(t)
	l.Setenv("ANTHROPIC_BASE_URL="+l.model.URL, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
	l.userFile(".claude/.credentials.json", madeUpLogin)
	subscribed := func(cfg *driver.Config) { cfg.Harness.Endpoint = driver.Endpoint{} }
	first := l.client(subscribed).opened("")
	one := *used(first.say("say one")).CostUSD
	first.release()

	c := l.client(subscribed).opened(first.host.nativeID())
	l.model.Script(reinstest.Run("true"), reinstest.Run("true"), reinstest.Hang())
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r, wait := c.start(ctx, driver.Turn{Text: "go", Budgeted: true})
	two := func() bool {
		u := used(r)
		return u.Notional && math.Abs(*u.CostUSD-2*one) < 1e-9 && *u.Output == 2*reinstest.OutputTokens
	}
	testbed.Await(t, "the cost of two requests", two)
	cancel()
	if err := wait(); err == nil || !two() {
		t.Errorf("the turn ended with %v, want it interrupted at the cost of two requests:\n%s", err, r)
	}
}

func TestAPollThatAResultHasOvertakenIsIgnored(t *testing.T) {
	var m meter
	r := new(recorder)
	totals := func(requests int64) map[string]modelUsage {
		return map[string]modelUsage{"m": {Input: 10 * requests, Output: requests, Cost: float64(requests)}}
	}
	m.stream(apiUsage{Input: 10, Output: 1}, r)
	m.poll(totals(7), totals(8), r)
	m.stream(apiUsage{Input: 10, Output: 1}, r)
	m.settle(totals(2), r)
	m.poll(totals(7), totals(8), r)

	var got [][]any
	for _, u := range emitted[event.UsageUpdated](r) {
		got = append(got, []any{*u.Output, u.CostUSD})
	}
	wantEqual(t, "output and cost", got, [][]any{
		{int64(1), (*float64)(nil)}, {int64(1), new(1.0)}, {int64(2), new(1.0)}, {int64(2), new(2.0)},
	})
}
