package reins

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/internal/worktree"
)

// A Worktree is a session's own git worktree: a copy of a checkout, in Reins's
// data folder, on a branch of its own. It begins with the checkout's uncommitted
// and untracked files, and without those that git ignores.
type Worktree struct {
	// Path is its top.
	Path   string `json:"path"`
	Branch string `json:"branch"`
	// Checkout is the top of what it is a copy of, to which a merge goes.
	Checkout string        `json:"checkout"`
	State    WorktreeState `json:"state"`
}

// A WorktreeState says whether a worktree is there.
type WorktreeState string

// The states of a worktree. The next prompt brings back one that is missing,
// and makes a new one after a discard.
const (
	WorktreePresent   WorktreeState = "present"
	WorktreeMissing   WorktreeState = "missing" // its folder was deleted
	WorktreeDiscarded WorktreeState = "discarded"
)

// ErrUnmerged means that work in a worktree would be lost. Nothing was removed.
var ErrUnmerged = errors.New("unmerged work")

func describeWorktree(w store.Worktree) *Worktree {
	if w.Path == "" {
		return nil
	}
	t := worktree.Tree{Path: w.Path, Checkout: w.Checkout, Project: w.Project}
	described := &Worktree{Path: w.Path, Branch: w.Branch, Checkout: t.Target(), State: WorktreePresent}
	if w.Discarded {
		described.State = WorktreeDiscarded
	} else if t.Missing() {
		described.State = WorktreeMissing
	}
	return described
}

// DiffWorktree returns the work in the session's worktree that has not been
// merged, committed or not. It cannot keep to one run.
func (s *Session) DiffWorktree(ctx context.Context, opts DiffOptions) (Diff, error) {
	if opts.Run != "" {
		return Diff{}, invalid("the work in a worktree is not kept by run; use Diff for that of %s", opts.Run)
	}
	_, t, err := s.ownTree(ctx)
	if err != nil {
		return Diff{}, err
	}
	work, err := t.Capture(ctx)
	if err != nil {
		return Diff{}, s.wrap(err)
	}
	d, err := compareTrees(ctx, t, work.Base, work.Files, opts.MaxPatchBytes)
	return d, s.wrap(err)
}

func compareTrees(ctx context.Context, t worktree.Tree, from, to string, limit int) (d Diff, err error) {
	if d.Files, err = t.Files(ctx, from, to); err == nil && limit >= 0 && len(d.Files) > 0 {
		d.Patch, d.Truncated, err = t.Patch(ctx, from, to, cmp.Or(limit, math.MaxInt))
	}
	return d, err
}

// MergeWorktree brings the work in the session's worktree into the checkout as
// uncommitted changes, and returns what it changed there. The worktree stays, and
// a later merge brings only what is new. It fails with a [*ConflictError], or with
// [ErrBusy] during a run, and changes nothing then.
func (s *Session) MergeWorktree(ctx context.Context) (Diff, error) {
	return s.merge(ctx, func(Diff) error { return nil })
}

// merge goes ahead if check agrees to what it would change.
func (s *Session) merge(ctx context.Context, check func(Diff) error) (brought Diff, err error) {
	if err := s.reapTree(ctx); err != nil {
		return Diff{}, err
	}
	unlock, err := s.lockWorktree(ctx)
	if err != nil {
		return Diff{}, err
	}
	defer unlock()
	record, t, err := s.ownTree(ctx)
	if err != nil {
		return Diff{}, err
	}
	if err := s.rt.checkIdle(ctx, record); err != nil {
		return Diff{}, err
	}
	err = t.Merge(ctx, record.LastSeq, func(m worktree.Merge) (err error) {
		if brought, err = describeMerge(ctx, t, m); err != nil {
			return err
		}
		return check(brought)
	})
	if err != nil {
		return Diff{}, unfit(err)
	}
	return brought, nil
}

func describeMerge(ctx context.Context, t worktree.Tree, m worktree.Merge) (Diff, error) {
	if len(m.Conflicts) > 0 {
		return Diff{}, fmt.Errorf("the worktree and the checkout %w, so nothing was changed; "+
			"make the two agree there, and merge again", &ConflictError{m.Conflicts})
	}
	return compareTrees(ctx, t, m.Before, m.After, 0)
}

// checkIdle fails while any session has a run in the record's worktree.
func (rt *Runtime) checkIdle(ctx context.Context, record store.Session) error {
	busy, err := rt.store.BusyIn(ctx, record.Worktree.Path)
	if busy {
		return stillRunning(record)
	}
	return err
}

func stillRunning(record store.Session) error {
	return fmt.Errorf("%s: %w; wait for it, or cancel it first", who(record), ErrBusy)
}

// who names a session in a message.
func who(record store.Session) string {
	switch {
	case record.Name != "":
		return fmt.Sprintf("session %q", record.Name)
	case record.Agent != "":
		return fmt.Sprintf("subagent %s (%s)", record.Agent, record.ID)
	}
	return "session " + record.ID
}

func noWorktree(record store.Session) error {
	return invalid("%s has no worktree of its own; it works in %s", who(record), record.Dir)
}

// ownTree returns the session's record and worktree, or why it has none.
func (s *Session) ownTree(ctx context.Context) (record store.Session, t worktree.Tree, err error) {
	record, err = s.rt.store.Session(ctx, s.id)
	switch w := record.Worktree; {
	case err != nil:
		err = s.wrap(err)
	case w.Path == "":
		err = noWorktree(record)
	case w.Discarded:
		err = invalid("the worktree of %s was discarded; its next prompt makes a new one", who(record))
	case s.rt.worktreeElsewhere(record):
		err = s.rt.checkWorktreeHere(ctx, record)
	default:
		if _, absent := os.Stat(w.Project); absent != nil {
			err = invalid("%s, of which the worktree %s is a copy, is gone; put it back, or copy out the files that you need", w.Project, w.Path)
		}
	}
	return record, s.rt.tree(record), err
}

// lockWorktree keeps a merge, a discard and the start of a run apart.
func (s *Session) lockWorktree(ctx context.Context) (unlock func(), err error) {
	unlock, err = worktree.Lock(ctx, filepath.Join(s.home(), "worktree.lock"))
	return unlock, s.wrap(err)
}

// unfit marks as invalid an error that the user's setup is the cause of.
func unfit(err error) error {
	if _, ok := errors.AsType[worktree.Unfit](err); ok {
		return invalidError{err}
	}
	return err
}
