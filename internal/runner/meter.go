package runner

import (
	"cmp"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/normalize"
	"github.com/reins/reins/internal/store"
)

// patientCalls is how many tool calls may end before a harness that has reported
// nothing is taken not to. One request can make several.
const patientCalls = 5

// A meter is what a turn's [sink] knows of its usage. The sink's mu guards it.
type meter struct {
	// counted is the turn's usage as the harness counts it, and share as we
	// work it out from totals.
	counted, share event.Usage
	model          string
	// began is zero until the turn is in the ledger.
	began  time.Time
	calls  int
	warned bool
	// answering is set while the latest output is a message, which may be the last.
	answering bool
}

func (m *meter) usage() event.Usage { return overlay(m.share, m.counted) }

func (s *sink) count(turn event.Usage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counted = turn
	s.report()
}

func (s *sink) Total(total event.Usage) {
	total = normalize.Usage(total)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.link.update(func(b *store.Binding) {
		if b.Unmetered { // there is no telling this turn's share from that of imported ones
			b.Total, b.Unmetered = total, false
			return
		}
		grown := total.Sub(b.Total)
		if shrank(grown) { // the harness counts from zero again
			grown = total
		}
		s.share, b.Total = s.share.Add(grown), overlay(b.Total, total)
	})
	s.report()
}

func (s *sink) report() {
	s.enter()
	s.job.out.Emit(event.UsageUpdated(s.usage()))
	if !s.answering || s.job.out.Working() {
		s.job.keepBudget()
	}
}

// goOn notes that the harness is still at work, on an answer or on something else.
func (s *sink) goOn(answering bool) {
	s.setAnswering(answering)
	s.job.keepBudget()
}

func (s *sink) setAnswering(answering bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answering = answering
}

// enter brings the ledger up to date with the turn.
func (s *sink) enter() {
	j := s.job
	if s.began.IsZero() {
		s.began, s.model = time.Now(), cmp.Or(s.model, j.order.Model)
	}
	j.Log.Spend(store.Turn{
		Began: s.began, Run: j.ID, Session: cmp.Or(j.order.Root, j.Session), Usage: s.usage(),
		Source: event.Source{Harness: s.link.harness.Name, Model: s.model},
	})
}

func (s *sink) Model(id string) {
	s.job.out.SetModel(id)
	s.mu.Lock()
	defer s.mu.Unlock()
	if id != "" && id != s.model {
		if s.model = id; !s.began.IsZero() {
			s.enter()
		}
	}
}

func (s *sink) countCall() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.calls++; s.calls == patientCalls {
		s.warnOfBlindness()
	}
}

// close is called when the turn has ended.
func (s *sink) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.began.IsZero() {
		s.warnOfBlindness()
	}
}

// warnOfBlindness says that a limit has nothing to go by. Some harnesses give
// zero for what they do not know.
func (s *sink) warnOfBlindness() {
	for _, l := range s.job.budget() {
		if !s.warned && l.measure(s.usage()) == 0 {
			s.warned = true
			s.job.notice("budget", "%s has reported no %s for this turn, so the limit of %s cannot be kept.",
				s.link.harness.Name, l.noun, l.word(l.most))
		}
	}
}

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
