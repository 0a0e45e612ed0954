package claude

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// totalsLimit is how long Claude Code may take to tell its totals. On a
// subscription it also asks its service for the plan's limits.
const totalsLimit = 10 * time.Second

// A meter counts one turn's usage. Only a result has all of it, so until then it
// goes by the stream, which has no cost and no subagents, and by what was polled.
type meter struct {
	// These are set before the turn begins. If it is polled, moved says when.
	moved    chan struct{}
	notional bool

	mu sync.Mutex
	// settled adds up the results, and streamed the requests since the last.
	settled, streamed event.Usage
	polled            event.Usage
	unpriced          bool // some model's price is unknown, and so the turn's cost
}

func (m *meter) stir() {
	select {
	case m.moved <- struct{}{}:
	default:
	}
}

// stream counts a request that has been answered.
func (m *meter) stream(u apiUsage, to driver.Sink) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.streamed = m.streamed.Add(event.Usage{Input: &u.Input, CacheRead: &u.CacheRead, CacheWrite: &u.CacheWrite, Output: &u.Output})
	m.report(to)
}

// settle counts a result.
func (m *meter) settle(models map[string]modelUsage, to driver.Sink) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.settled, m.streamed, m.polled = m.settled.Add(sum(models)), event.Usage{}, event.Usage{}
	m.unpriced = m.unpriced || unpriced(models)
	m.report(to)
}

// poll counts what the session's totals have grown by, unless a result has overtaken them.
func (m *meter) poll(before, now map[string]modelUsage, to driver.Sink) {
	m.mu.Lock()
	defer m.mu.Unlock()
	grown := sum(now).Sub(sum(before))
	if grown.Tokens() <= max(m.settled.Tokens(), m.polled.Tokens()) {
		return
	}
	for model, u := range now {
		m.unpriced = m.unpriced || u.unpriced() && u.Output > before[model].Output
	}
	m.polled = grown
	m.report(to)
}

func (m *meter) report(to driver.Sink) {
	u := m.settled.Add(m.streamed)
	if u.CostUSD = cmp.Or(m.polled.CostUSD, u.CostUSD); m.polled.Tokens() >= max(u.Tokens(), 1) {
		u = m.polled
	}
	if m.unpriced {
		u.CostUSD = nil
	}
	u.Notional = m.notional && u.CostUSD != nil
	to.Emit(event.UsageUpdated(u))
}

func sum(models map[string]modelUsage) (total event.Usage) {
	for _, model := range slices.Sorted(maps.Keys(models)) { // or the cost would round by chance
		u := models[model]
		total = total.Add(event.Usage{
			Input: &u.Input, CacheRead: &u.CacheRead, CacheWrite: &u.CacheWrite,
			Output: &u.Output, Reasoning: u.Thinking, CostUSD: &u.Cost,
		})
	}
	return total
}

func (u modelUsage) unpriced() bool { return u.CostBasis == "unknown" }

func unpriced(models map[string]modelUsage) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(models)), modelUsage.unpriced)
}

// watchSpending polls the session's totals until stop is called. If Claude
// Code does not tell them, the stream and the result are all there is.
func (c *conn) watchSpending(ctx context.Context, r *report) (stop func()) {
	before, err := c.totals(ctx)
	if err != nil {
		return func() {}
	}
	r.meter.moved = make(chan struct{}, 1)
	ctx, cancel := context.WithCancel(ctx)
	var polling sync.WaitGroup
	polling.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-r.meter.moved:
			}
			if now, err := c.totals(ctx); err == nil {
				r.meter.poll(before, now, r)
			}
		}
	})
	return func() { cancel(); polling.Wait() }
}

// totals returns the usage of the session's whole life, by model.
func (c *conn) totals(ctx context.Context) (map[string]modelUsage, error) {
	ctx, cancel := context.WithTimeout(ctx, totalsLimit)
	defer cancel()
	var reply struct {
		Session struct {
			Models map[string]modelUsage `json:"model_usage"`
		} `json:"session"`
	}
	// Behaviors would read every transcript, and an interrupt waits for what is not detached.
	err := c.control.call(ctx, object{"subtype": "get_usage", "skip_behaviors": true, "detached": true}, &reply)
	return reply.Session.Models, err
}
