package reins

import (
	"context"
	"fmt"

	"github.com/reins/reins/internal/store"
)

// DiscardOptions describe a discard.
type DiscardOptions struct {
	// Force throws away work that has not been merged, and the branch's commits.
	Force bool
}

// DiscardWorktree removes the session's worktree and those of its subagents. It
// removes none if it fails with [ErrBusy] or [ErrUnmerged]. A branch that has
// commits of its own stays, unless the discard is forced.
func (s *Session) DiscardWorktree(ctx context.Context, opts DiscardOptions) error {
	if err := s.reapTree(ctx); err != nil {
		return err
	}
	removed, err := s.discard(ctx, opts)
	if removed > 0 || err != nil {
		return err
	}
	record, err := s.rt.store.Session(ctx, s.id)
	if err == nil && record.Worktree.Path == "" {
		return noWorktree(record)
	}
	return s.wrap(err)
}

func (s *Session) discard(ctx context.Context, opts DiscardOptions) (removed int, err error) {
	family, err := s.rt.family(ctx, s.id)
	if err != nil {
		return 0, s.wrap(err)
	}
	var doomed []store.Session
	for _, record := range family {
		if record.Worktree.Path == "" {
			continue
		}
		unlock, err := s.rt.handle(record).lockWorktree(ctx)
		if err != nil {
			return 0, err
		}
		defer unlock()
		if record, err = s.rt.store.Session(ctx, record.ID); err != nil {
			return 0, s.wrap(err)
		} else if !record.Worktree.Discarded {
			doomed = append(doomed, record)
		}
	}
	if len(doomed) > 0 && family[0].Busy { // its subagents may be wanted again
		return 0, stillRunning(family[0])
	}
	for _, record := range doomed {
		if err := s.rt.checkIdle(ctx, record); err != nil {
			return 0, err
		}
		if opts.Force {
			continue
		}
		if err := s.rt.checkMerged(ctx, record); err != nil {
			return 0, err
		}
	}
	ctx = context.WithoutCancel(ctx)
	for _, record := range doomed {
		elsewhere := s.rt.worktreeElsewhere(record)
		// A folder that is half removed must not be merged as so many deletions.
		record.Worktree.Discarded = true
		if err := s.rt.store.SetWorktree(ctx, record.ID, record.Worktree); err != nil {
			return 0, s.wrap(err)
		}
		if elsewhere {
			continue // its folder stays there
		}
		if err := s.rt.uproot(ctx, record, opts.Force); err != nil {
			return 0, s.wrap(err)
		}
	}
	return len(doomed), nil
}

// family returns a session, and then every subagent below it.
func (rt *Runtime) family(ctx context.Context, id string) ([]store.Session, error) {
	top, err := rt.store.Session(ctx, id)
	family := []store.Session{top}
	for i := 0; i < len(family) && err == nil; i++ {
		var children []store.Session
		children, err = rt.store.Children(ctx, family[i].ID)
		family = append(family, children...)
	}
	return family, err
}

func (rt *Runtime) checkMerged(ctx context.Context, record store.Session) error {
	if rt.worktreeElsewhere(record) {
		return fmt.Errorf("%s may have %w in its worktree, which belongs to %s", who(record), ErrUnmerged, rt.store.Where(ctx, record.Worktree.Home))
	}
	switch work, err := rt.tree(record).Unmerged(ctx); {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return fmt.Errorf("%s may have %w in %s, which cannot be read: %w", who(record), ErrUnmerged, record.Worktree.Path, err)
	case work != "":
		return fmt.Errorf("%s has %w in its worktree: %s", who(record), ErrUnmerged, work)
	}
	return nil
}
