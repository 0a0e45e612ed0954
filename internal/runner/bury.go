package runner

import (
	"context"
	"strings"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/normalize"
	"github.com/reins/reins/internal/store"
)

// GaveUp begins the reason for stopping a run that its own process could not go on with.
const GaveUp = "Reins could not go on: "

// Bury ends a run that an earlier owner left open.
func (r *Runner) Bury(ctx context.Context, e store.Entry) error {
	out, err := normalize.Resume(r.Log, e.Run, r.Store.Events(ctx, r.Session, store.Range{After: e.FirstSeq - 1, Run: e.Run}))
	if err != nil {
		return err
	}
	r.recoverChanges(ctx, e.Run, out)
	fate := "died"
	if r.Store.Shared() {
		fate = "died, or lost its lease on the database"
	}
	message := "The Reins process that ran this turn " + fate + ". Send another prompt to carry on."
	if o, err := r.Order(ctx, e.Run); err == nil && o.Score != "" {
		message = "The Reins process that did this run " + fate + "."
		if err := r.recoverAnswers(ctx, e, out); err != nil {
			return err
		}
	}
	if strings.HasPrefix(e.StopReason, GaveUp) {
		message = e.StopReason
	}
	out.End(event.RunFailed{Code: event.CodeInterrupted, Message: message})
	return nil
}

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
