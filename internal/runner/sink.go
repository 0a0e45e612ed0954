package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/store"
)

// overloadFactor lengthens the retry limit for a service that is only busy.
const overloadFactor = 12

// A sink is the [driver.Sink] of one turn.
type sink struct {
	job  *Job
	link *link
	// spoke is called at each output of the model's, before it is logged.
	spoke func()

	mu sync.Mutex
	// counted is the turn's usage as the harness counts it, and share as we
	// work it out from totals.
	counted, share event.Usage
	structured     json.RawMessage
	failingSince   time.Time
}

func (s *sink) Emit(data event.Data) {
	s.job.stirred.Store(true)
	switch d := data.(type) {
	case event.MessageDelta, event.MessageCompleted, event.ThoughtDelta,
		event.ToolStarted, event.ToolDelta, event.ToolCompleted, event.ToolFailed, event.PlanUpdated:
		s.output()
	case event.UsageUpdated:
		s.mu.Lock()
		defer s.mu.Unlock()
		s.counted = event.Usage(d)
		data = s.usage()
	case event.ContextUpdated:
		if d.Window > 0 && d.Window != s.link.bound().Window {
			s.link.update(func(b *store.Binding) { b.Window = d.Window })
		}
	case event.ContextCompacted:
		// Instructions that came in a prompt may not have survived.
		s.link.update(func(b *store.Binding) { b.Told = b.Standing })
	}
	s.job.out.Emit(data)
}

func (s *sink) output() {
	s.job.spoke.Store(true)
	s.spoke()
	s.mu.Lock()
	s.failingSince = time.Time{}
	s.mu.Unlock()
}

func (s *sink) Authorize(ctx context.Context, a driver.Action) driver.Verdict {
	s.output()
	defer s.job.stirred.Store(true)
	return s.job.gate.authorize(ctx, a)
}

func (s *sink) Ask(ctx context.Context, r event.RequestOpened) event.RequestResolved {
	s.output()
	defer s.job.stirred.Store(true)
	if r.Kind != event.Plan {
		r.Kind = event.Question
	}
	return s.job.gate.ask(ctx, event.RequestOpened{Kind: r.Kind, Fields: r.Fields, Plan: r.Plan})
}

func (s *sink) Artifact(call string, f driver.File) {
	s.output()
	s.job.keep(call, f.Name, f.MediaType, f.Data)
}

func (s *sink) Total(total event.Usage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.link.update(func(b *store.Binding) {
		grown := total.Sub(b.Total)
		if shrank(grown) { // the harness counts from zero again
			grown = total
		}
		s.share, b.Total = s.share.Add(grown), overlay(b.Total, total)
	})
	s.job.out.Emit(s.usage())
}

func (s *sink) usage() event.UsageUpdated { return event.UsageUpdated(overlay(s.share, s.counted)) }

// overlay returns base with each field that top knows replaced.
func overlay(base, top event.Usage) event.Usage {
	return event.Usage{
		Input:      cmp.Or(top.Input, base.Input),
		CacheRead:  cmp.Or(top.CacheRead, base.CacheRead),
		CacheWrite: cmp.Or(top.CacheWrite, base.CacheWrite),
		Output:     cmp.Or(top.Output, base.Output),
		Reasoning:  cmp.Or(top.Reasoning, base.Reasoning),
		CostUSD:    cmp.Or(top.CostUSD, base.CostUSD),
		Notional:   top.Notional || base.Notional,
	}
}

func shrank(u event.Usage) bool {
	return negative(u.Input) || negative(u.CacheRead) || negative(u.CacheWrite) || negative(u.Output) || negative(u.CostUSD)
}

func negative[N int64 | float64](n *N) bool { return n != nil && *n < 0 }

func (s *sink) Model(id string) { s.job.out.SetModel(id) }

func (s *sink) Structured(value json.RawMessage) {
	s.output()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.structured = value
}

func (s *sink) value() json.RawMessage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.structured
}

func (s *sink) Retrying(cause *driver.Error, wait time.Duration) {
	s.job.stirred.Store(true)
	s.mu.Lock()
	if s.failingSince.IsZero() {
		s.failingSince = time.Now()
	}
	failing := time.Since(s.failingSince) + wait
	s.mu.Unlock()

	limit := s.job.Limits.Retry
	if cause.Code == event.CodeOverloaded {
		limit *= overloadFactor
	}
	if cause.Code == event.CodeNeedsLogin || failing >= limit {
		s.job.interrupt(cause)
		return
	}
	s.job.out.Emit(event.Progress{Text: fmt.Sprintf("%s is retrying: %v", s.job.harness.Name, cause)})
}
