package reins

import (
	"context"
	"fmt"
	"os"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/store"
)

// worktreeElsewhere reports whether a session's worktree is in another home, and
// out of this one's reach. If it was made anew there, what is here is an old one.
func (rt *Runtime) worktreeElsewhere(record store.Session) bool {
	w := record.Worktree
	return w.Path != "" && !w.Discarded && w.Home != rt.store.Home() && (w.Renewed > 0 || rt.tree(record).Missing())
}

// checkWorktreeHere fails if the worktree is elsewhere.
func (rt *Runtime) checkWorktreeHere(ctx context.Context, record store.Session) error {
	if !rt.worktreeElsewhere(record) {
		return nil
	}
	return invalid("the worktree of %s belongs to %s; do this there, or give up its work with `reins worktree discard --force %s`",
		who(record), rt.store.Where(ctx, record.Worktree.Home), record.ID)
}

// describe is the function of that name, for one who can tell a worktree that is
// elsewhere from one that is missing.
func (rt *Runtime) describe(record store.Session) (SessionInfo, error) {
	info, err := describe(record)
	if rt.worktreeElsewhere(record) {
		info.Worktree.State = WorktreePresent
	}
	return info, err
}

// MoveIn fails unless this home has the session's files.
func (k kin) MoveIn(ctx context.Context) error {
	record, err := k.rt.store.Session(ctx, k.id)
	if err != nil {
		return err
	}
	if k.rt.worktreeElsewhere(record) {
		return &driver.Error{
			Err: fmt.Errorf("its worktree belongs to %s", k.rt.store.Where(ctx, record.Worktree.Home)),
			Fix: "Carry on there, or give up the work in it with: reins worktree discard --force " + k.id,
		}
	}
	if record.Home == k.rt.store.Home() || record.Worktree.Path != "" {
		return nil
	}
	if _, err := os.Stat(record.Dir); err != nil {
		return &driver.Error{
			Err: fmt.Errorf("this machine lacks the workspace: %w", err),
			Fix: fmt.Sprintf("Put it at the same path here, or carry on in %s.", k.rt.store.Where(ctx, record.Home)),
		}
	}
	return nil
}

// checkHere fails if another home has the files of a checkpoint.
func (h history) checkHere(ctx context.Context, c store.Checkpoint) error {
	if c.Home == h.rt.store.Home() {
		return nil
	}
	what := "an undo"
	if c.Run != "" {
		what = c.Run
	}
	return noCheckpoints(fmt.Sprintf("the checkpoint of %s belongs to %s; do this there, or name a run that was done here",
		what, h.rt.store.Where(ctx, c.Home)))
}
