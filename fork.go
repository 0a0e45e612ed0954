package reins

import (
	"context"
	"errors"
	"fmt"

	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/internal/worktree"
)

// ForkOptions describe a fork. The zero value copies every finished run.
type ForkOptions struct {
	// Name, if given, must be unique in the store.
	Name string
	// Run, if given, is the id of the run with which the copy ends.
	Run string
	// Worktree gives the fork its own [Worktree], with the files as they are
	// now, or as they were after Run. Without one it shares the session's files.
	// The fork of a session that has one always gets its own.
	Worktree bool
	// Group is as in [SessionOptions]. A fork does not inherit one.
	Group string
}

// Fork returns a new session that begins with a copy of this one's finished
// runs, its settings and its grants.
func (s *Session) Fork(ctx context.Context, opts ForkOptions) (*Session, error) {
	if err := checkName(opts.Name); err != nil {
		return nil, err
	}
	parent, err := s.rt.store.Session(ctx, s.id)
	if err != nil {
		return nil, s.wrap(err)
	}
	fork := store.Session{ID: store.NewID(sessionPrefix), Name: opts.Name, Group: opts.Group, Dir: s.dir, ForkedFrom: s.id}
	if fork.LastSeq, err = s.forkPoint(ctx, opts.Run); err != nil {
		return nil, err
	}
	if opts.Worktree || parent.Worktree.Path != "" {
		if err := s.isolateFork(ctx, parent, &fork, opts.Run); err != nil {
			return nil, err
		}
	}
	if err := s.rt.store.Fork(ctx, fork); err != nil {
		return nil, fmt.Errorf("forking %s as %q: %w", s.id, opts.Name, s.rt.retract(ctx, fork, err))
	}
	return s.rt.handle(fork), nil
}

// forkPoint returns the Seq with which a copy ends.
func (s *Session) forkPoint(ctx context.Context, id string) (int64, error) {
	finished, err := s.rt.store.Finished(ctx, s.id)
	if id == "" || err != nil {
		return finished, s.wrap(err)
	}
	run, err := s.rt.store.Run(ctx, s.id, id)
	switch {
	case errors.Is(err, ErrNotFound):
		return 0, fmt.Errorf("run %q of session %s: %w", id, s.id, err)
	case err != nil:
		return 0, s.wrap(err)
	case run.LastSeq == 0 || run.LastSeq > finished:
		return 0, fmt.Errorf("forking from %s: %w; wait for it, or fork from an earlier one", id, ErrBusy)
	}
	// A run that was cancelled in the queue lies within the one that was going.
	end, err := s.rt.store.Enclosing(ctx, s.id, run.LastSeq)
	return end, s.wrap(err)
}

// isolateFork gives a fork its worktree. What the parent has yet to merge from
// its own is the fork's to merge too, as the fork's work builds on it.
func (s *Session) isolateFork(ctx context.Context, parent store.Session, fork *store.Session, run string) (err error) {
	if err := s.rt.checkWorktreeHere(ctx, parent); err != nil {
		return err
	}
	var start worktree.Start
	if parent.Worktree.Path == "" {
		start, err = s.rt.capture(ctx, fork)
	} else if s.rt.place(fork, parent.Worktree); parent.Worktree.Discarded {
		start, err = s.rt.worktreeHost().Capture(ctx, s.rt.tree(parent).Target())
	} else {
		start, err = s.rt.tree(parent).Capture(ctx)
	}
	if err != nil {
		return err
	}
	info, err := describe(parent)
	if err != nil {
		return err
	}
	if run == "" {
		return s.rt.plant(ctx, fork, start, info.Settings.trust())
	}

	files, err := s.filesAfter(ctx, s.rt.tree(*fork).Target(), run)
	if err != nil {
		return fmt.Errorf("a worktree cannot begin at that turn: %w", err)
	}
	if start, err = s.rewind(ctx, parent, *fork, start); err != nil {
		return err
	}
	if err := s.rt.plant(ctx, fork, start, info.Settings.trust()); err != nil {
		return err
	}
	if err = s.rt.restoreFiles(ctx, *fork, files); err == nil && start.Base == "" {
		err = s.rt.tree(*fork).Rebase(ctx, fork.LastSeq)
	}
	if err != nil {
		return s.rt.retract(ctx, *fork, err)
	}
	return nil
}

// rewind returns start with the commit and the base of the moment at which a fork ends.
func (s *Session) rewind(ctx context.Context, parent, fork store.Session, start worktree.Start) (_ worktree.Start, err error) {
	if start.Base != "" {
		if start.Base, err = s.rt.tree(parent).BaseAt(ctx, fork.LastSeq); err != nil {
			return start, err
		}
	}
	for last, err := range s.rt.store.Events(ctx, s.id, store.Range{After: fork.LastSeq - 1, Through: fork.LastSeq}) {
		if err != nil {
			return start, s.wrap(err)
		}
		return s.rt.worktreeHost().Rewind(ctx, fork.Worktree.Project, start, last.Time)
	}
	return start, nil
}
