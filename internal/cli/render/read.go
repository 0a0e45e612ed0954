package render

import (
	"context"
	"iter"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
)

// Whole returns e with its whole payload, where a preview would mislead.
func Whole(ctx context.Context, s *reins.Session, e event.Event) (event.Event, error) {
	switch e.Data.(type) {
	case event.MessageDelta, event.ThoughtDelta, event.MessageUser, event.ToolCompleted, event.ToolFailed,
		event.RequestOpened, event.RequestResolved:
		return s.Expand(ctx, e)
	}
	return e, nil
}

// Follow is [reins.Session.Follow] with the events of subagents among them, as a
// [Transcript] wants them. It must begin between two runs.
func Follow(ctx context.Context, s *reins.Session, after int64) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		for e, err := range s.Follow(ctx, after) {
			switch _, starts := e.Data.(event.RunStarted); {
			case starts:
				for e, err := range s.Run(e.Run).Tree(ctx) {
					if !yield(e, err) || err != nil {
						return
					}
					if e.Session == s.ID() {
						after = e.Seq
					}
				}
			case err == nil && e.Seq <= after: // it came with its run
			case !yield(e, err) || err != nil:
				return
			}
		}
	}
}
