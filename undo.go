package reins

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/checkpoint"
	"github.com/reins/reins/internal/store"
)

// UndoOptions say how far to go back. The zero value takes back the latest
// change to the files: a run's, or an undo's.
type UndoOptions struct {
	// Run, unless empty, goes back to before that run, and so undoes all later ones too.
	Run string
	// Force also replaces files that have been changed since. Undoing the undo
	// brings them back.
	Force bool
}

// A ConflictError stops an undo or a merge. Nothing was changed.
type ConflictError struct {
	// Paths are the files that both sides have changed, slash-separated, from the
	// top of the repository.
	Paths []string
}

func (e *ConflictError) Error() string { return "conflict in " + checkpoint.List(e.Paths) }

// Undo puts back the files that were changed, all of them or none, and returns
// the event that it logs. The conversation stays, and the model is told with
// the next prompt. It fails with a [*ConflictError], with [ErrBusy] until every
// run has ended, and with [ErrNoCheckpoints] if there is nothing to undo.
func (s *Session) Undo(ctx context.Context, opts UndoOptions) (restored event.FilesRestored, err error) {
	if err := s.reapTree(ctx); err != nil {
		return restored, err
	}
	// A run that is submitted meanwhile waits for its snapshot, and so for this.
	err = s.withHistory(ctx, func(h history) error {
		if err := s.checkIdle(ctx, s.id); err != nil {
			return err
		}
		restored, err = h.undo(ctx, opts)
		return err
	})
	if err == nil {
		s.awaitUndoLogged(ctx)
	}
	return restored, err
}

// checkIdle fails if a session or one of its subagents has a run.
func (s *Session) checkIdle(ctx context.Context, id string) error {
	queue, err := s.rt.store.Queue(ctx, id)
	if len(queue) > 0 {
		return fmt.Errorf("%w; wait for it or cancel it, and then undo", s.wrap(ErrBusy))
	}
	if err != nil {
		return s.wrap(err)
	}
	children, err := s.rt.store.Children(ctx, id)
	for _, child := range children {
		if err := s.checkIdle(ctx, child.ID); err != nil {
			return err
		}
	}
	return s.wrap(err)
}

func (h history) undo(ctx context.Context, opts UndoOptions) (restored event.FilesRestored, err error) {
	h.entries = slices.DeleteFunc(h.entries, func(c store.Checkpoint) bool { return c.Changed == store.Sides{} })
	undone, nothing := h, noCheckpoints("there is nothing to undo: no run of this session has changed a file")
	if opts.Run == "" {
		undone.entries = h.entries[max(len(h.entries)-1, 0):]
	} else if undone, err = h.since(ctx, opts.Run); err != nil {
		return restored, err
	}
	if len(h.entries) > 0 {
		nothing = "there is nothing to undo: the files are already as they were; name an earlier run to go further back"
	}
	if restored, err = h.reversal(len(h.entries) - len(undone.entries)); err != nil {
		return restored, err
	}
	changes, err := undone.sum(ctx)
	if err != nil {
		return restored, err
	}
	if len(changes) == 0 {
		return restored, nothing
	}

	c := store.Checkpoint{Repo: h.repo.Name, Checkout: h.repo.Top}
	ctx = context.WithoutCancel(ctx) // once files move, the record of it must follow
	done, err := h.repo.Apply(ctx, changes.Reverse(), opts.Force)
	if conflict, ok := errors.AsType[*checkpoint.ConflictError](err); ok {
		return restored, fmt.Errorf("nothing was undone, as later changes %w", &ConflictError{conflict.Paths})
	} else if err != nil {
		return restored, fmt.Errorf("nothing was undone: %w", err)
	} else if len(done) == 0 {
		return restored, nothing
	}
	if c.Changed.Before, c.Changed.After, err = h.repo.Keep(ctx, done); err == nil {
		restored.Files, err = h.repo.Files(ctx, done)
	}
	if err == nil {
		c.All.After, _ = h.repo.Snapshot(ctx) // only a fork wants it, and can take another
		err = h.rt.store.AddUndo(ctx, h.id, c, restored)
	}
	if err != nil {
		_, back := h.repo.Apply(ctx, done.Reverse(), true)
		return event.FilesRestored{}, fmt.Errorf("recording the undo: %w", errors.Join(err, back))
	}
	return restored, nil
}

// reversal names the runs that are undone and redone by going back to before an entry.
func (h history) reversal(entry int) (restored event.FilesRestored, err error) {
	then, err := standing(h.entries[:entry])
	if err != nil {
		return restored, err
	}
	now, err := standing(h.entries)
	for _, c := range h.entries {
		if now[c.Run] && !then[c.Run] {
			restored.Runs = append(restored.Runs, c.Run)
		} else if then[c.Run] && !now[c.Run] {
			restored.Redone = append(restored.Redone, c.Run)
		}
	}
	return restored, err
}

// standing returns the runs whose changes are in force after those entries.
func standing(entries []store.Checkpoint) (map[string]bool, error) {
	runs := map[string]bool{}
	for _, c := range entries {
		if c.Run != "" {
			runs[c.Run] = true
			continue
		}
		restored, err := c.Restored()
		if err != nil {
			return nil, err
		}
		for _, run := range restored.Runs {
			delete(runs, run)
		}
		for _, run := range restored.Redone {
			runs[run] = true
		}
	}
	return runs, nil
}

// awaitUndoLogged has the session's owner log the undo, or else becomes the
// owner to do so. If that fails, the undo stands and the next owner logs it.
func (s *Session) awaitUndoLogged(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, s.rt.limits.Grace)
	defer cancel()
	for {
		changed := s.bell.Changed()
		if unlogged, err := s.rt.store.UnloggedUndos(ctx, s.id); err != nil || len(unlogged) == 0 {
			return
		}
		o, err := s.take(ctx)
		if o != nil {
			err = errors.Join(o.runner.LogUndos(ctx), o.release())
		}
		if err != nil {
			s.rt.logger.Warn("logging an undo", "session", s.id, "error", err)
		}
		if o != nil || err != nil {
			return
		}
		s.bell.Call()
		select {
		case <-changed:
		case <-time.After(glance):
		case <-ctx.Done():
		}
	}
}
