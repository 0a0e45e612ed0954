package flow

import (
	"context"
	"fmt"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/flow/spec"
)

// The pause before a retry doubles from the first to the longest.
const (
	firstPause   = 500 * time.Millisecond
	longestPause = 30 * time.Second
)

// An action is a step that does something itself: a turn, a command or an approval.
type action struct {
	// agent and command go in the event of its start.
	agent   string
	command []string
	// do makes the attempt that has a key.
	do func(ctx context.Context, key string) (outcome, error)
	// cutShort, unless nil, is called before an attempt that an earlier run began is
	// made again. It may return an outcome to take its place.
	cutShort func(context.Context) (*outcome, error)
}

func attemptKey(path string, attempt int) string { return fmt.Sprint(path, "@", attempt) }

// act attempts an action until it succeeds or has no retry left, counting the
// attempts of earlier runs.
func (r *runner) act(ctx context.Context, f frame, s *spec.Step, a action) (o outcome, err error) {
	held := slots{of: f.slots}
	if s.Kind == spec.Approval {
		held.of = nil
	}
	defer func() {
		f.settle(s, o, err) // before another step can take the slot
		held.release()
	}()
	for n, failures := 1, 0; ; n++ {
		var recalled bool
		if o, recalled, err = r.recall(attemptKey(f.Path, n)); err == nil && recalled {
			err = r.reportOnce(f.StepPlace, n, o)
		} else if err == nil {
			o, err = r.attempt(ctx, f, s, a, n, &held)
		}
		if err != nil || o.Status != spec.Failed {
			return o, err
		}
		if o.Epoch < r.past.epoch && !f.tolerant {
			continue // the flow ended with this failure, and has been resumed in spite of it
		}
		if failures++; o.Final || failures > s.Retries {
			return o, nil
		}
		if !recalled {
			select {
			case <-time.After(min(firstPause<<min(failures-1, 10), longestPause)):
			case <-ctx.Done():
			case <-f.open.Done():
			}
		}
	}
}

func (r *runner) attempt(ctx context.Context, f frame, s *spec.Step, a action, n int, held *slots) (outcome, error) {
	key := attemptKey(f.Path, n)
	started := event.StepStarted{StepPlace: f.StepPlace, Attempt: n, Agent: a.agent, Command: a.command}
	if a.cutShort != nil && (r.journal.Begun(key) || r.past.ended(f.Path, n)) { // the journal may have been lost
		if err := r.Record(started); err != nil {
			return outcome{}, err
		}
		if instead, err := a.cutShort(ctx); err != nil {
			return outcome{}, err
		} else if instead != nil {
			a.do = func(context.Context, string) (outcome, error) { return *instead, nil }
		}
	}
	if err := held.take(ctx, f); err != nil {
		return outcome{}, err
	}
	if err := r.Record(started); err != nil {
		return outcome{}, err
	}
	o, err := r.durably(key, func() (outcome, error) {
		o, err := r.timedAction(ctx, f, s, func(ctx context.Context) (outcome, error) { return a.do(ctx, key) })
		if o.Epoch = r.past.epochOf(o.run); o.Status == spec.Failed {
			o.At = f.Path
		}
		return o, err
	})
	if err != nil {
		return o, err
	}
	return o, r.report(f.StepPlace, n, o)
}

// slots are a step's hold on the limits of concurrency around it.
type slots struct {
	of    []chan struct{}
	taken int
}

func (s *slots) take(ctx context.Context, f frame) error {
	for ; s.taken < len(s.of); s.taken++ {
		select {
		case s.of[s.taken] <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		case <-f.open.Done():
			return errHalted
		}
	}
	return f.stopped(ctx)
}

func (s *slots) release() {
	for _, slot := range s.of[:s.taken] {
		<-slot
	}
}
