package reins

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/reins/reins/internal/checkpoint"
	"github.com/reins/reins/internal/store"
)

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
