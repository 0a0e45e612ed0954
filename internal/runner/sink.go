package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/normalize"
	"github.com/reins/reins/internal/seal"
	"github.com/reins/reins/internal/store"
)

// A sink is the [driver.Sink] of one turn.
type sink struct {
	seal.Seal
	job  *Job
	link *link
	// spoke is called at each output of the model's, before it is logged.
	spoke func()

	mu sync.Mutex
	meter
	structured   json.RawMessage
	failingSince time.Time
}

func (s *sink) Emit(data event.Data) {
	s.job.stirred.Store(true)
	switch d := data.(type) {
	case event.MessageDelta:
		s.output()
		s.goOn(true)
	case event.MessageCompleted: // some report a message's usage before its end
		s.output()
		s.setAnswering(true)
	case event.ThoughtDelta, event.ToolStarted, event.ToolDelta, event.PlanUpdated:
		s.output()
		s.goOn(false)
	case event.ToolCompleted, event.ToolFailed:
		s.output()
		s.goOn(false)
		defer s.countCall()
	case event.UsageUpdated:
		s.count(normalize.Usage(event.Usage(d)))
		return
	case event.QuotaUpdated:
		d = normalize.Quota(d)
		s.job.Log.Quota(s.link.harness.Name, d.Windows)
		data = d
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
	defer s.mu.Unlock()
	s.failingSince = time.Time{}
	if s.began.IsZero() { // it has used something, whether or not it will say what
		s.enter()
	}
}

// atGate begins a call on the gate. Both it and its end are signs of life.
func (s *sink) atGate(ctx context.Context) (_ context.Context, done func()) {
	s.output()
	s.goOn(false)
	ctx, leave := s.job.leg.Load().during(ctx)
	return ctx, func() {
		leave()
		s.job.stirred.Store(true)
	}
}

func (s *sink) Authorize(ctx context.Context, a driver.Action) driver.Verdict {
	ctx, done := s.atGate(ctx)
	defer done()
	return s.job.gate.authorize(ctx, a)
}

func (s *sink) Ask(ctx context.Context, r event.RequestOpened) event.RequestResolved {
	if r.Kind != event.Plan {
		r.Kind = event.Question
	}
	ctx, done := s.atGate(ctx)
	defer done()
	return s.job.gate.ask(ctx, event.RequestOpened{Kind: r.Kind, Fields: r.Fields, Plan: r.Plan})
}

func (s *sink) Artifact(call string, f driver.File) {
	s.output()
	s.job.keep(call, f.Name, f.MediaType, f.Data)
}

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
	s.job.keepBudget()
	s.mu.Lock()
	if s.failingSince.IsZero() {
		s.failingSince = time.Now()
	}
	failing := time.Since(s.failingSince) + wait
	s.mu.Unlock()

	if s.job.leg.Load().endures(cause, failing) {
		s.job.out.Emit(event.Progress{Text: s.link.harness.Hide(fmt.Sprintf("%s is retrying: %v", s.link.harness.Name, cause))})
	}
}
