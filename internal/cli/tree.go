package cli

import (
	"context"
	"errors"
	"iter"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/render"
)

// relative returns another session of the tree, or nil if it has been deleted.
func (s *session) relative(ctx context.Context, id string) (*session, error) {
	found, err := s.rt.Session(ctx, id)
	if errors.Is(err, reins.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return describe(ctx, s.rt, found)
}

// tree is [reins.Session.Events] with the events of subagents among them, by
// time. Unlike [reins.Run.Tree], it never waits.
func (s *session) tree(ctx context.Context, after int64) iter.Seq2[event.Event, error] {
	return s.weave(ctx, s.Events(ctx, after))
}

func (s *session) weave(ctx context.Context, own iter.Seq2[event.Event, error]) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		var below []event.Event
		for e, err := range own {
			if err != nil {
				yield(e, err)
				return
			}
			for ; len(below) > 0 && !below[0].Time.After(e.Time); below = below[1:] {
				if !yield(below[0], nil) {
					return
				}
			}
			if started, ok := e.Data.(event.AgentStarted); ok {
				var more []event.Event
				more, err = s.subtree(ctx, started)
				below = merge(below, more)
			}
			if !yield(e, err) || err != nil {
				return
			}
		}
		for _, e := range below {
			if !yield(e, nil) {
				return
			}
		}
	}
}

// merge interleaves two lists by time. Each keeps its order, whatever its clock did.
func merge(a, b []event.Event) (merged []event.Event) {
	for len(a) > 0 && len(b) > 0 {
		if b[0].Time.Before(a[0].Time) {
			merged, b = append(merged, b[0]), b[1:]
		} else {
			merged, a = append(merged, a[0]), a[1:]
		}
	}
	return append(append(merged, a...), b...)
}

// subtree returns what is stored of a subagent's run, but for the requests that its parent repeats.
func (s *session) subtree(ctx context.Context, started event.AgentStarted) (events []event.Event, err error) {
	child, err := s.relative(ctx, started.Session)
	if child == nil || err != nil {
		return nil, err
	}
	run := func(yield func(event.Event, error) bool) {
		for e, err := range child.Events(ctx, 0) {
			switch e.Data.(type) {
			case event.RequestOpened, event.RequestResolved:
				continue
			}
			if (e.Run == started.Run || err != nil) && !yield(e, err) {
				return
			}
		}
	}
	for e, err := range child.weave(ctx, run) {
		if err != nil {
			return nil, err
		}
		events = append(events, e)
	}
	return events, nil
}

// followTree is [session.tree], but goes on to yield new events until ctx ends.
// It must begin between two runs.
func (s *session) followTree(ctx context.Context, after int64) iter.Seq2[event.Event, error] {
	return render.Follow(ctx, s.Session, after)
}
