package reins

import (
	"context"
	"errors"
	"fmt"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/runner"
	"github.com/reins/reins/internal/store"
)

// Conduct queues a run that work does in place of a harness, by giving tasks to
// subagents and asking the person. It is a run like any other: p has its first
// message, its limits and the most that its subagents may do, and it ends with
// the Text and Output that work returns. An [*Error] keeps its code and words.
//
// Work is called in this process, unless the run is cancelled first. Its context
// ends when the run is stopped, and all that it began must have ended when it returns.
func (s *Session) Conduct(ctx context.Context, p Prompt, work func(context.Context, *Conductor) (Result, error)) (*Run, error) {
	if err := s.rt.Check(p); err != nil {
		return nil, err
	}
	if len(p.Attachments)+len(p.Schema)+len(p.Key) > 0 {
		return nil, invalid("a conducted run takes no attachment, schema or key; give them to its tasks")
	}
	settings, own, err := s.settle(ctx, p.Settings)
	if err != nil {
		return nil, err
	}
	order, err := s.rt.compose(settings, own)
	if err != nil {
		return nil, err
	}
	carryRules(ctx, &order, settings)
	order.Text, order.TimeoutNS = p.Text, int64(p.Timeout)
	order.Attended, order.Wait, order.Score = s.rt.attended(p.Wait), p.Wait, store.NewID("score")

	s.scores.Store(order.Score, runner.Score(func(ctx context.Context, podium runner.Podium) (Result, error) {
		c := newConductor(ctx, s, podium)
		result, err := work(ctx, c)
		if failure, ok := errors.AsType[*Error](err); ok {
			return result, runner.Verdict{Code: failure.Code, Message: err.Error(), Final: failure.Final}
		} else if err != nil {
			return result, err
		}
		return result, c.tidy(ctx)
	}))
	run, err := s.enqueue(ctx, order, "", store.Parcel{})
	if err != nil {
		s.scores.Delete(order.Score)
	}
	return run, err
}

// conduct starts a conducted run, if this runtime has its work.
func (o *owner) conduct(run string, order runner.Order) (started bool) {
	score, mine := o.scores.LoadAndDelete(order.Score)
	if mine {
		o.job = o.runner.Conduct(run, order, score.(runner.Score))
	}
	return mine
}

// Record commits an event to the run's log. Those that open and close runs,
// messages, requests and subagents are Reins's own to write.
func (c *Conductor) Record(data event.Data) error {
	switch data.(type) {
	case event.RunStarted, event.RunCompleted, event.RunFailed, event.RunCancelled, event.UsageUpdated,
		event.MessageUser, event.MessageDelta, event.MessageCompleted,
		event.RequestOpened, event.RequestResolved, event.AgentStarted, event.AgentFinished:
		return invalid("a conductor cannot record %s; return, ask or delegate instead", data.Type())
	}
	return c.session.wrap(c.podium.Record(data))
}

// Ask opens a request under a new ID, and waits for its answer. Unlike a subagent's,
// it stays open for [Session.Answer] when there is nobody to ask.
func (c *Conductor) Ask(ctx context.Context, request event.RequestOpened) (Reply, error) {
	outcome := c.podium.Ask(ctx, request)
	if outcome.Decision == event.Expired {
		return Reply{}, fmt.Errorf("the request was not answered: %w", errors.Join(ctx.Err(), ErrCancelled))
	}
	return Reply{outcome.Decision, outcome.Reason, outcome.Answers}, nil
}
