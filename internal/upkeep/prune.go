package upkeep

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/flow"
	"github.com/reins/reins/internal/store"
)

// A Pruning says what [Prune] is to remove, beside the leftovers.
type Pruning struct {
	// Before takes the sessions that have not been used since. Zero takes none.
	Before time.Time
	DryRun bool
}

// Pruned is what [Prune] has done, or in a dry run would do.
type Pruned struct {
	Deleted []Session `json:"deleted"`
	// Kept has those that are old enough, but still needed.
	Kept []Session `json:"kept"`
	// Leftovers are the files and folders of dead processes and deleted sessions.
	Leftovers []string `json:"leftovers"`
	// Shrunk is false if others were at work, so that the room was only made ready for new rows.
	Shrunk      bool  `json:"shrunk"`
	BytesBefore int64 `json:"bytes_before"`
	BytesAfter  int64 `json:"bytes_after"`
}

// A Session is one that is old enough to be pruned.
type Session struct {
	ID      string    `json:"id"`
	Name    string    `json:"name,omitzero"`
	Title   string    `json:"title,omitzero"`
	Updated time.Time `json:"updated"`
	// Why says why it is kept.
	Why string `json:"why,omitzero"`
}

// Prune deletes old sessions and leftovers, and shrinks the store. With an error, it
// still returns what it has done.
func Prune(ctx context.Context, rt *reins.Runtime, p Pruning) (done Pruned, err error) {
	st := backstage.Of(rt).Store
	done = Pruned{Deleted: []Session{}, Kept: []Session{}, Leftovers: []string{}}
	if done.BytesBefore, err = st.Size(ctx); err != nil {
		return done, err
	}
	done.BytesAfter = done.BytesBefore
	if !p.Before.IsZero() {
		if err := p.sessions(ctx, rt, &done); err != nil {
			return done, err
		}
	}
	found, err := leftovers(ctx, rt)
	if err != nil {
		return done, err
	}
	for _, l := range found {
		if !p.DryRun {
			if err := l.remove(); err != nil {
				return done, err
			}
		}
		done.Leftovers = append(done.Leftovers, l.path)
	}
	if p.DryRun {
		return done, nil
	}
	if err := errors.Join(closeDeadRuns(ctx, rt), st.Tidy(ctx)); err != nil {
		return done, err
	}
	if done.Shrunk, err = st.Shrink(ctx); err != nil {
		return done, fmt.Errorf("giving the space back, which takes as much again for a moment: %w", err)
	}
	done.BytesAfter, err = st.Size(ctx)
	return done, err
}

func (p Pruning) sessions(ctx context.Context, rt *reins.Runtime, done *Pruned) error {
	old, err := backstage.Of(rt).Store.Unused(ctx, p.Before)
	for _, record := range old {
		s := Session{ID: record.ID, Name: record.Name, Title: record.Title, Updated: time.UnixMicro(record.Updated)}
		switch why := p.session(ctx, rt, record); {
		case why == nil:
			done.Deleted = append(done.Deleted, s)
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(why, reins.ErrNotFound): // another was quicker
		default:
			s.Why = why.Error()
			done.Kept = append(done.Kept, s)
		}
	}
	return err
}

// session deletes one, or says why not.
func (p Pruning) session(ctx context.Context, rt *reins.Runtime, record store.Session) error {
	switch record.Group {
	case "":
	case flow.Group:
		state, err := flow.New(rt).Get(ctx, record.ID)
		if err != nil {
			return err
		}
		if s := state.Status; s != flow.Completed && s != flow.Failed && s != flow.Cancelled {
			return fmt.Errorf("its flow is %s", s)
		}
	default:
		return fmt.Errorf("it belongs to the group %q, whose maker removes it", record.Group)
	}
	if err := backstage.UpkeepOf(rt).CheckUnused(ctx, record.ID); err != nil {
		return err
	}
	session, err := rt.Session(ctx, record.ID)
	if err != nil {
		return err
	}
	// The list may be minutes old by now.
	switch info, err := session.Info(ctx); {
	case err != nil:
		return err
	case !info.Updated.Before(p.Before):
		return errors.New("it has just been used, or a run that a dead process left has just been closed")
	case p.DryRun:
		return nil
	}
	return session.Delete(ctx)
}

func closeDeadRuns(ctx context.Context, rt *reins.Runtime) error {
	stage := backstage.Of(rt)
	if stage.Store.Shared() {
		_, err := stage.Sweep(ctx)
		return err
	}
	queued, err := stage.Store.Queued(ctx)
	for _, id := range queued {
		session, failure := rt.Session(ctx, id)
		if failure == nil {
			_, failure = session.Info(ctx) // which closes them
		}
		if !errors.Is(failure, reins.ErrNotFound) {
			err = errors.Join(err, failure)
		}
	}
	return err
}
