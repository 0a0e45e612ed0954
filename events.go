package reins

import (
	"context"
	"iter"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/store"
)

// glance is how often to see to what costs little to check.
const glance = time.Second

// Events yields the stored events whose Seq is greater than after.
func (s *Session) Events(ctx context.Context, after int64) iter.Seq2[event.Event, error] {
	return s.rt.store.Events(ctx, s.id, store.Range{After: after})
}

// Follow is like [Session.Events], but goes on to yield new events as they are
// stored, by any process, until ctx ends.
func (s *Session) Follow(ctx context.Context, after int64) iter.Seq2[event.Event, error] {
	return s.follow(ctx, store.Range{After: after})
}

// Recap yields what a screen needs to show the last so many runs before that Seq,
// or before the end if it is zero. Runs come oldest first, and those that have
// ended come without the deltas that their later events repeat. Long runs make it
// yield fewer, and of a very long one that has ended only the end. There is more
// before them unless the first Seq is 1, and [Session.Follow] carries on from the last.
func (s *Session) Recap(ctx context.Context, before int64, runs int) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		if span, err := s.rt.store.Recap(ctx, s.id, before, runs); err != nil {
			yield(event.Event{}, s.wrap(err))
		} else if span.Through > 0 {
			s.rt.store.Events(ctx, s.id, span)(yield)
		}
	}
}

// Usage adds up what the runs that have ended used, by harness. A subagent's share
// counts towards the harness that started it.
func (s *Session) Usage(ctx context.Context) (map[string]event.Usage, error) {
	sums, err := s.rt.store.Usage(ctx, s.id)
	return sums, s.wrap(err)
}

// Expand returns e with its whole payload, if it has only a preview.
func (s *Session) Expand(ctx context.Context, e event.Event) (event.Event, error) {
	e, err := s.rt.store.Expand(ctx, e)
	return e, s.wrap(err)
}

// Attachment returns the data of a file that was sent with a prompt, or of an artifact.
func (s *Session) Attachment(ctx context.Context, a event.Attachment) ([]byte, error) {
	data, err := s.rt.store.Blob(ctx, s.id, a.Blob)
	return data, s.wrap(err)
}

func (s *Session) follow(ctx context.Context, span store.Range) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		span := span
		wait := s.await
		if span.Run != "" {
			wait = s.awaitRun
		}
		err := wait(ctx, func() (bool, error) {
			if events, end, ok := s.recent(span); ok {
				for _, e := range events {
					if !yield(e, nil) {
						return true, nil
					}
				}
				span.After = end
				return false, nil
			}
			// Noting the end first lets the cursor pass the events that span leaves out.
			end, err := s.rt.store.LastSeq(ctx, s.id)
			if err != nil || end <= span.After {
				return false, s.wrap(err)
			}
			span.Through = end
			for e, err := range s.rt.store.Events(ctx, s.id, span) {
				if err != nil || !yield(e, nil) {
					return true, err
				}
			}
			span.After = end
			return false, nil
		})
		if err != nil {
			yield(event.Event{}, err)
		}
	}
}

// recent is [store.Writer.Recent], if this process owns the session.
func (s *Session) recent(span store.Range) (_ []event.Event, end int64, ok bool) {
	s.mu.Lock()
	o := s.owner
	s.mu.Unlock()
	if o == nil {
		return nil, 0, false
	}
	return o.runner.Log.Recent(span.After, span.Run)
}

// await calls look now and whenever the session may have changed, until it is
// done or fails. If the session's owner dies meanwhile, await cleans up after it.
func (s *Session) await(ctx context.Context, look func() (done bool, err error)) error {
	ticker := time.NewTicker(s.rt.peers.lookAgain())
	defer ticker.Stop()
	for rung := false; ; {
		changed := s.bell.Changed()
		if done, err := look(); err != nil && s.rt.open.Err() != nil {
			return ErrClosed
		} else if done || err != nil {
			return err
		}
		if !rung || !s.bell.Attended() {
			if err := s.reap(ctx); err != nil {
				return err
			}
		}
		select {
		case <-changed:
			rung = true
		case <-ticker.C:
			rung = false
		case <-ctx.Done():
			return ctx.Err()
		case <-s.rt.open.Done():
			return ErrClosed
		}
	}
}

// awaitRun is await for what a run will do, and so fails if this runtime has
// given up on its runs.
func (s *Session) awaitRun(ctx context.Context, look func() (done bool, err error)) error {
	return s.await(ctx, func() (bool, error) {
		fault := s.faulted()
		if done, err := look(); done || err != nil {
			return done, err
		}
		return false, fault
	})
}
