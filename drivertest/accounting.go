package drivertest

import (
	"math"
	"slices"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/reinstest"
)

// checkUsage counts a turn of two requests, which is not the session's first.
func checkUsage(t *trial) {
	x := t.say(t.mainChat(), reinstest.Write(t.file(), "counted\n"))
	t.require(x.result.Usage.Input != nil && x.result.Usage.Output != nil, "the run has no count of tokens")
	t.requireUsage(x, "in a turn with a tool call")
}

// requireUsage requires that a run counts its own requests and no others, if
// usage is claimed in full.
func (t *trial) requireUsage(x *exchange, when string) {
	if claim := t.claims[driver.Usage]; claim.Reach == "" || claim.Limit != "" {
		return
	}
	type tokens struct{ Input, CacheRead, CacheWrite, Output int64 }
	u, n := x.result.Usage, int64(len(x.requests))
	got := tokens{value(u.Input), value(u.CacheRead), value(u.CacheWrite), value(u.Output)}
	want := tokens{n * reinstest.InputTokens, n * reinstest.CacheReadTokens, 0, n * reinstest.OutputTokens}
	t.require(got == want, "%s, the usage is %+v, want %+v", when, got, want)
}

// checkCost knows no prices, but two turns of the same tokens cost the same.
func checkCost(t *trial) {
	first := value(t.say(t.mainChat()).result.Usage.CostUSD)
	if first == 0 && !t.unlimited() { // the scripted model may have no price
		t.inconclusive()
	}
	t.require(first > 0, "the run has no cost")
	second := value(t.say(t.mainChat()).result.Usage.CostUSD)
	t.require(math.Abs(second-first) < first/100, "two like turns cost %g and %g", first, second)
}

func checkContextWindow(t *trial) {
	const input = 5000
	x := t.submit(t.mainChat(), reins.Prompt{}, reinstest.Say("measured").WithInput(input))
	updates := all[event.ContextUpdated](t.complete(x))
	t.require(len(updates) > 0, "the run has no context.updated event")
	last := updates[len(updates)-1]
	const most = input + reinstest.CacheReadTokens + reinstest.OutputTokens
	t.require(input <= last.Used && last.Used <= most && last.Used < last.Window,
		"after a request of %d tokens, the context is %+v", input, last)
}

// checkQuota has the model tell of a limit twice alike, and then anew.
func checkQuota(t *trial) {
	resets := time.Now().Add(time.Hour).Truncate(time.Second)
	c := t.newChat(reins.Settings{Harness: subscriber})
	for _, turn := range []struct {
		used float64
		news int
	}{{0.25, 1}, {0.25, 0}, {0.5, 1}} {
		x := t.submit(c, reins.Prompt{}, reinstest.Say("measured").WithQuota(turn.used, resets))
		updates := all[event.QuotaUpdated](t.complete(x))
		t.require(len(updates) == turn.news, "told that %g is used, the run has %d quota.updated events, want %d", turn.used, len(updates), turn.news)
		for _, u := range updates {
			found := slices.ContainsFunc(u.Windows, func(w event.QuotaWindow) bool {
				return w.Name != "" && value(w.Used) == turn.used && w.Resets.Equal(resets)
			})
			t.require(found, "no window has %g used until %v: %+v", turn.used, resets, u.Windows)
		}
	}
}

func value[N any](n *N) (zero N) {
	if n == nil {
		return zero
	}
	return *n
}
