package runner

import (
	"context"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/normalize"
	"github.com/reins/reins/internal/store"
)

// recoverAnswers logs those that a conducted run was given too late to log them
// itself. The next run can then heed them, instead of asking again.
func (r *Runner) recoverAnswers(ctx context.Context, run store.Entry, out *normalize.Run) error {
	for e, err := range r.Store.Events(ctx, r.Session, store.Range{After: run.FirstSeq - 1, Run: run.Run}) {
		if err != nil {
			return err
		}
		if asked, ok := e.Data.(event.RequestOpened); ok {
			a, err := r.Store.Answered(ctx, r.Session, asked.ID)
			if err != nil {
				return err
			}
			if a.Decision != "" { // out ignores one that is in the log already
				out.Record(event.RequestResolved{ID: asked.ID, Kind: asked.Kind, Decision: a.Decision, Reason: a.Reason, Answers: a.Answers})
			}
		}
	}
	return nil
}
