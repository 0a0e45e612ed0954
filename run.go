package reins

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/runner"
	"github.com/reins/reins/internal/store"
)

// A Run is one submitted prompt. It is safe for concurrent use.
type Run struct {
	session *Session
	id      string
}

// A Result is what a run came to.
type Result = event.RunCompleted

// ID returns the run's id.
func (r *Run) ID() string { return r.id }

// Run returns a handle on the session's run with that id. If there is none, its
// methods fail with [ErrNotFound].
func (s *Session) Run(id string) *Run { return &Run{s, id} }

// Pending returns the runs that have not ended, in order. The first is running
// or about to.
func (s *Session) Pending(ctx context.Context) ([]*Run, error) {
	queue, err := s.rt.store.Queue(ctx, s.id)
	runs := make([]*Run, len(queue))
	for i, e := range queue {
		runs[i] = s.Run(e.Run)
	}
	return runs, s.wrap(err)
}

// A QueuedRun is one that waits for its turn.
type QueuedRun struct {
	ID string `json:"id"`
	// Prompt is empty for a compaction.
	Prompt  string `json:"prompt"`
	Harness string `json:"harness"`
}

// Queued returns the runs that have neither started nor been cancelled, in order.
func (s *Session) Queued(ctx context.Context) (runs []QueuedRun, _ error) {
	queue, err := s.rt.store.Queue(ctx, s.id)
	for _, e := range queue {
		if e.FirstSeq > 0 || e.Stop != 0 {
			continue
		}
		order, err := runner.ReadOrder(ctx, s.rt.store, s.id, e.Run)
		if err == nil {
			runs = append(runs, QueuedRun{e.Run, order.Text, order.Harness})
		} else if !errors.Is(err, ErrNotFound) { // it may have ended meanwhile
			return nil, s.wrap(err)
		}
	}
	return runs, s.wrap(err)
}

// Events yields the run's events from its first to its last, waiting for each.
// Every call starts again, and a slow reader holds up nobody. A very large event
// comes as a preview; see [Session.Expand].
//
// An error means that the log could not be read on, as when ctx ends, and the run
// may still be going. The run's own failure is its last event, and the error that
// [Run.Result] then returns at once.
func (r *Run) Events(ctx context.Context) iter.Seq2[event.Event, error] { return r.events(ctx, false) }

// events leaves out the deltas if settled is set.
func (r *Run) events(ctx context.Context, settled bool) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		var place store.Run
		err := r.session.awaitRun(ctx, func() (started bool, err error) {
			place, _, err = r.locate(ctx)
			return place.FirstSeq > 0, err
		})
		if err != nil {
			yield(event.Event{}, err)
			return
		}
		span := place.Range()
		span.Settled = settled
		for e, err := range r.session.follow(ctx, span) {
			if !yield(e, err) || err != nil || e.Ends() {
				return
			}
		}
	}
}

// locate returns the run's place in the log if it has started, and otherwise
// its entry in the queue.
func (r *Run) locate(ctx context.Context) (store.Run, store.Entry, error) {
	s := r.session
	// A run is in the log before it leaves the queue, so look in that order.
	queue, err := s.rt.store.Queue(ctx, s.id)
	if err != nil {
		return store.Run{}, store.Entry{}, err
	}
	if i := slices.IndexFunc(queue, func(e store.Entry) bool { return e.Run == r.id }); i >= 0 {
		return store.Run{ID: r.id, FirstSeq: queue[i].FirstSeq}, queue[i], nil
	}
	place, err := s.rt.store.Run(ctx, s.id, r.id)
	if err != nil {
		err = fmt.Errorf("run %s: %w", r.id, err)
	}
	return place, store.Entry{}, err
}

// Result waits for the run to end, and returns its whole answer. A run that
// failed is an [*Error], and one that was cancelled is [ErrCancelled].
func (r *Run) Result(ctx context.Context) (Result, error) {
	var last event.Event
	for e, err := range r.events(ctx, true) {
		if err != nil {
			return Result{}, err
		}
		last = e
	}
	last, err := r.session.Expand(ctx, last)
	switch d := last.Data.(type) {
	case event.RunFailed:
		return Result{Usage: d.Usage}, &Error{Code: d.Code, Message: d.Message, Final: d.Final}
	case event.RunCancelled:
		return Result{Usage: d.Usage}, ErrCancelled
	}
	result, _ := last.Data.(event.RunCompleted)
	return result, err
}

// Cancel asks the run to stop and returns; its harness is killed if it has not
// stopped within the grace. It does nothing to a run that has ended.
func (r *Run) Cancel(ctx context.Context) error { return r.stop(ctx, store.Interrupt) }

// Kill is [Run.Cancel] without the grace.
func (r *Run) Kill(ctx context.Context) error { return r.stop(ctx, store.Kill) }

func (r *Run) stop(ctx context.Context, how store.Stop) error {
	s := r.session
	if _, _, err := r.locate(ctx); err != nil {
		return err
	}
	if err := s.rt.store.Stop(ctx, s.id, r.id, how, backstage.OnRequest); err != nil {
		return s.wrap(err)
	}
	s.bell.Call()
	return s.reap(ctx)
}

// Steer adds a message to the run. If the harness takes it mid-turn, queued is
// nil. Otherwise it becomes a run of its own, and queued is that run. That has
// the settings of this one if it is still going, and else those of p. A prompt
// with attachments or a schema is always submitted as it is.
func (r *Run) Steer(ctx context.Context, p Prompt) (queued *Run, err error) {
	s := r.session
	if err := s.rt.Check(p); err != nil {
		return nil, err
	}
	if p.Key != "" {
		return nil, invalid("a message that steers takes no idempotency key; leave it out")
	}
	if _, _, err := r.locate(ctx); err != nil {
		return nil, err
	}
	order, err := runner.ReadOrder(ctx, s.rt.store, s.id, r.id)
	if errors.Is(err, ErrNotFound) || len(p.Attachments)+len(p.Schema) > 0 {
		return s.Submit(ctx, p)
	} else if err != nil {
		return nil, s.wrap(err)
	}
	if order.Score != "" {
		return nil, invalid("run %s has no harness of its own to steer; steer that of one of its subagents", r.id)
	}
	h, err := s.rt.harness(order.Harness)
	if err != nil {
		return nil, err
	}
	order.Text, order.Fingerprint, order.Attachments, order.Compact = p.Text, s.rt.fingerprint(h), nil, false
	order.Wait = order.Wait || p.Wait
	// Neither this run's submitter nor its parent will follow the new one.
	order.Attended, order.Parent, order.Call, order.Root = s.rt.attended(order.Wait), event.Parent{}, "", ""
	return r.steer(ctx, order)
}

// steer returns the run that an order became, or nil if its text joined this one.
func (r *Run) steer(ctx context.Context, order runner.Order) (queued *Run, err error) {
	s := r.session
	if queued, err = s.enqueue(ctx, order, r.id, store.Parcel{}); err != nil {
		return nil, err
	}
	err = s.awaitRun(ctx, func() (settled bool, err error) {
		_, entry, err := queued.locate(ctx)
		return entry.Steers == "", err
	})
	if errors.Is(err, ErrNotFound) { // it left the queue without becoming a run
		return nil, nil
	}
	return queued, err
}
