package checkpoint

import (
	"context"
	"errors"
	"os"
	"path/filepath"
)

// Prune removes all of a repository's checkpoints but the states that keep
// returns, and those that are pinned. The repository itself may be gone.
func (s Store) Prune(ctx context.Context, name string, keep func() ([]State, error)) error {
	home := s.home(name)
	return hold(ctx, home, func() error {
		states, err := keep()
		if err != nil {
			return err
		}
		pins, err := pinned(home)
		if err != nil {
			return err
		}
		if states = append(states, pins...); len(states) == 0 {
			return os.RemoveAll(home)
		}
		o, live := objects{dir: filepath.Join(home, "objects")}, map[string]bool{}
		for _, state := range states {
			if err := o.mark(string(state), live); err != nil {
				return err
			}
		}
		// The indexes name objects too, and are made again when needed.
		if err := os.RemoveAll(filepath.Join(home, "checkouts")); err != nil {
			return err
		}
		return o.sweep(live)
	})
}

// Forget removes the index that is kept for a checkout which is about to go. Its states stay.
func (r *Repo) Forget(ctx context.Context) error {
	if _, err := os.Stat(r.shadow); err != nil {
		return nil //nolint:nilerr // it has none
	}
	return r.Hold(ctx, func(r *Repo) error { return os.RemoveAll(r.shadow) })
}

// mark adds to live all that an object leads to. A borrowed tree ends the
// search, as the user's repository has all that it holds.
func (o objects) mark(id string, live map[string]bool) error {
	if live[id] {
		return nil
	}
	live[id] = true
	kind, content, err := o.read(id)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return nil
	case err != nil:
		return err
	case kind == "commit":
		return o.mark(content[len("tree "):][:len(id)], live)
	}
	for v := range treeEntries(content, len(id)/2) {
		if v.mode != folderMode {
			live[v.id] = true
		} else if err := o.mark(v.id, live); err != nil {
			return err
		}
	}
	return nil
}

func (o objects) sweep(live map[string]bool) error {
	folders, err := os.ReadDir(o.dir)
	for _, folder := range folders {
		files, _ := os.ReadDir(filepath.Join(o.dir, folder.Name())) // a stray file holds none
		for _, file := range files {
			if id := folder.Name() + file.Name(); !live[id] {
				err = errors.Join(err, os.Remove(filepath.Join(o.dir, folder.Name(), file.Name())))
			}
		}
	}
	return err
}
