package flow

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/flow/spec"
)

// A budget limits the turns within a path. Zero is no limit.
type budget struct {
	path   string
	usd    float64
	tokens int64
}

func (b budget) String() string {
	var limits []string
	if b.usd > 0 {
		limits = append(limits, fmt.Sprintf("$%g", b.usd))
	}
	if b.tokens > 0 {
		limits = append(limits, fmt.Sprintf("%d tokens", b.tokens))
	}
	return strings.Join(limits, " or ")
}

// after returns what is left of b, if anything is.
func (b budget) after(used event.Usage) (_ budget, ok bool) {
	ok = true
	if b.usd > 0 && used.CostUSD != nil {
		b.usd -= *used.CostUSD
		ok = b.usd > 0
	}
	if b.tokens > 0 {
		b.tokens -= used.Tokens()
		ok = ok && b.tokens > 0
	}
	return b, ok
}

// least returns the tighter of two limits.
func least[N int64 | float64](a, b N) N {
	if a == 0 || b == 0 {
		return a + b
	}
	return min(a, b)
}

func (f frame) limited(b spec.Budget) frame {
	if b != (spec.Budget{}) {
		f.budgets = append(slices.Clip(f.budgets), budget{f.Path, b.USD, b.Tokens})
	}
	return f
}

// A ledger has the turns of all a flow's runs by id, so that one that is
// re-attached to counts once.
type ledger struct {
	mu    sync.Mutex
	turns map[string]turnRecord
}

func (l *ledger) charge(run, path string, used event.Usage) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.turns[run] = turnRecord{path: path, usage: used}
}

// allowance returns the most that a turn under those budgets may use.
func (l *ledger) allowance(budgets []budget) (most budget, _ error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, b := range budgets {
		var used event.Usage
		for _, turn := range l.turns {
			if within(turn.path, b.path) {
				used = used.Add(turn.usage)
			}
		}
		left, ok := b.after(used)
		if !ok {
			return most, fmt.Errorf("the budget of step %s, %s, is used up", b.path, b)
		}
		most.usd, most.tokens = least(most.usd, left.usd), least(most.tokens, left.tokens)
	}
	return most, nil
}

func wholeBudget(s reins.Settings) budget { return budget{usd: s.MaxCost, tokens: s.MaxTokens} }

// left returns what the flow may still use.
func (v view) left(settings reins.Settings) (budget, error) {
	left, ok := wholeBudget(settings).after(v.past.usage())
	if !ok {
		return left, invalid("flow %s has used its budget of %s; resume it with a higher --max-cost or --max-tokens", v.info.ID, wholeBudget(settings))
	}
	return left, nil
}
