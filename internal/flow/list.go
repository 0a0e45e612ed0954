package flow

import (
	"context"
	"errors"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/store"
)

// List returns the flows that were started, the most recently active first. One
// that cannot be read is among them, as failed.
func (e *Engine) List(ctx context.Context, q reins.SessionQuery) ([]Summary, error) {
	q.Group = Group
	sessions, err := e.rt.Sessions(ctx, q)
	if err != nil {
		return nil, err
	}
	return e.summaries(ctx, sessions)
}

// Unfinished returns, among others, all the flows that were interrupted.
func (e *Engine) Unfinished(ctx context.Context) ([]Summary, error) {
	ids, err := backstage.Of(e.rt).Store.Unfinished(ctx, Group)
	if err != nil {
		return nil, err
	}
	sessions := make([]reins.SessionInfo, len(ids))
	for i, id := range ids {
		sessions[i].ID = id
	}
	return e.summaries(ctx, sessions)
}

func (e *Engine) summaries(ctx context.Context, sessions []reins.SessionInfo) ([]Summary, error) {
	flows, summarize := make([]Summary, 0, len(sessions)), e.summarizer(ctx)
	for _, info := range sessions {
		var v view
		session, p, err := e.find(ctx, info.ID)
		if err == nil {
			v, err = e.lookWith(ctx, session, p, e.skim)
		}
		switch {
		case errors.Is(err, reins.ErrNotFound):
		case ctx.Err() != nil || errors.Is(err, reins.ErrClosed):
			return nil, errors.Join(err, ctx.Err())
		case err != nil:
			flows = append(flows, Summary{
				ID: info.ID, Name: p.Name, Dir: info.Dir, Created: info.Created, Updated: info.Updated, LastSeq: info.LastSeq,
				Status: Failed, Code: event.CodeError, Error: "it cannot be read: " + err.Error(),
			})
		default:
			v.info.Updated = info.Updated // so that pages join up
			s, err := summarize(v)
			if err != nil {
				return nil, err
			}
			flows = append(flows, s)
		}
	}
	return flows, nil
}

// skim folds as much of a log as a [Summary] needs. Of a run that has ended, that
// is its beginning and its last event.
func (e *Engine) skim(ctx context.Context, v view) error {
	st := backstage.Of(e.rt).Store
	runs, err := st.Runs(ctx, v.info.ID)
	if err != nil {
		return err
	}
	for i, run := range runs {
		if run.LastSeq == 0 || i+1 < len(runs) && runs[i+1].FirstSeq < run.LastSeq {
			return v.read(ctx, run.FirstSeq-1)
		}
		const beginning = 16 // events, within which a run that walks the flow says so
		for _, span := range []store.Range{
			{After: run.FirstSeq - 1, Through: min(run.FirstSeq+beginning, run.LastSeq-1)}, {After: run.LastSeq - 1, Through: run.LastSeq},
		} {
			for ev, err := range st.Events(ctx, v.info.ID, span) {
				if err != nil {
					return err
				}
				v.past.add(ev)
			}
		}
	}
	v.past.seq = max(v.past.seq, v.info.LastSeq)
	return nil
}
