package reins

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/checkpoint"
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

// pruneCheckpoints removes those of a repository that no session holds. A home
// may have sessions both in its own store and in a shared one.
func (rt *Runtime) pruneCheckpoints(ctx context.Context, repo string) error {
	own := rt.store
	if rt.store.Shared() {
		if err := rt.pinCheckpoints(ctx, repo); err != nil {
			return err
		}
		_, err := os.Stat(rt.ownStore())
		if errors.Is(err, fs.ErrNotExist) {
			return rt.checkpoints().Prune(ctx, repo, func() ([]checkpoint.State, error) { return nil, nil })
		}
		if own, err = store.Open(ctx, rt.ownStore()); err != nil {
			return err
		}
		defer own.Close()
	}
	return rt.checkpoints().Prune(ctx, repo, func() ([]checkpoint.State, error) { return own.States(ctx, repo) })
}

// pinCheckpoints notes in the home which of a repository's the shared store holds.
func (rt *Runtime) pinCheckpoints(ctx context.Context, repo string) error {
	return rt.checkpoints().Pin(ctx, repo, func() ([]checkpoint.State, error) { return rt.store.States(ctx, repo) })
}

func (rt *Runtime) pinAllCheckpoints(ctx context.Context) error {
	repos, err := rt.checkpoints().Names()
	for _, repo := range repos {
		err = errors.Join(err, rt.pinCheckpoints(ctx, repo))
	}
	return err
}

// clearRemains removes what this home has of the sessions that others have deleted.
func (rt *Runtime) clearRemains(ctx context.Context) error {
	if !rt.store.Shared() {
		return nil
	}
	remains, err := rt.store.Remains(ctx)
	for _, r := range remains {
		err = errors.Join(err, rt.clear(ctx, r))
	}
	return err
}

func (rt *Runtime) clear(ctx context.Context, r store.Remnant) error {
	if !isFileName(r.Session) || r.Repo != "" && !isFileName(r.Repo) {
		return rt.store.Cleared(ctx, r)
	}
	if err := os.RemoveAll(rt.sessionHome(r.Session)); err != nil {
		return err
	}
	if r.Repo != "" {
		if err := rt.pruneCheckpoints(ctx, r.Repo); err != nil {
			return err
		}
	}
	return rt.store.Cleared(ctx, r)
}

func isFileName(name string) bool {
	return filepath.IsLocal(name) && name == filepath.Base(name) && name != "."
}
