package reins

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/internal/workspace"
	"github.com/reins/reins/internal/worktree"
)

// worktreeHost has a real path, as workspaces do.
func (rt *Runtime) worktreeHost() worktree.Host {
	data, _ := folder(rt.dataDir) // Open has made it
	return worktree.Host{Dir: filepath.Join(cmp.Or(data, rt.dataDir), "worktrees"), Env: rt.commons.Env}
}

func (rt *Runtime) tree(record store.Session) worktree.Tree {
	w := record.Worktree
	return worktree.Tree{
		Host: rt.worktreeHost(), Session: record.ID, Path: w.Path, Branch: w.Branch, Head: w.Head,
		Checkout: w.Checkout, Project: w.Project,
	}
}

// isolate moves a record that is yet to be stored into a new worktree, with the
// files of its workspace as they are now.
func (rt *Runtime) isolate(ctx context.Context, record *store.Session, trust bool) error {
	start, err := rt.capture(ctx, record)
	if err != nil {
		return err
	}
	return rt.plant(ctx, record, start, trust)
}

// capture gives a record the place of a worktree, and returns the state of the
// checkout that it is to be a copy of.
func (rt *Runtime) capture(ctx context.Context, record *store.Session) (worktree.Start, error) {
	host, top := rt.worktreeHost(), workspace.Root(record.Dir)
	if err := host.Check(ctx, top, record.Dir); err != nil {
		return worktree.Start{}, unfit(err)
	}
	project, err := rt.project(ctx, top)
	if err != nil {
		return worktree.Start{}, err
	}
	below, err := filepath.Rel(top, record.Dir)
	if err != nil {
		return worktree.Start{}, err
	}
	rt.place(record, store.Worktree{Checkout: top, Project: project, Folder: filepath.Join(project, below)})
	return host.Capture(ctx, top)
}

// place sets a record's Dir and Worktree, for a copy of what like is a copy of.
func (rt *Runtime) place(record *store.Session, like store.Worktree) {
	path := filepath.Join(rt.worktreeHost().Dir, record.ID, filepath.Base(like.Project))
	record.Worktree = store.Worktree{Path: path, Checkout: like.Checkout, Project: like.Project, Folder: like.Folder}
	record.Dir = filepath.Join(path, like.Folder[len(like.Project):])
}

// plant makes the worktree that a record has the place of.
func (rt *Runtime) plant(ctx context.Context, record *store.Session, start worktree.Start, trust bool) error {
	t := rt.tree(*record)
	trusted, err := rt.store.Trusted(ctx, t.Project)
	if err == nil {
		err = t.Create(ctx, start, cmp.Or(record.Name, record.Agent), record.LastSeq)
	}
	if err != nil {
		return fmt.Errorf("making a worktree of %s: %w", t.Target(), err)
	}
	record.Worktree.Branch, record.Worktree.Head = t.Branch, t.Head
	if trusted || trust {
		if err = t.RunHook(ctx); err != nil {
			err = fmt.Errorf("the repository's post-checkout hook failed in the new worktree: %w", err)
		} else if start.Base == "" {
			err = t.Rebase(ctx, record.LastSeq) // what the hook has made is not the session's work
		}
	}
	if err == nil {
		err = os.MkdirAll(record.Dir, 0o777) // git keeps no empty folder
	}
	if err != nil {
		return rt.retract(ctx, *record, err)
	}
	return nil
}

// retract removes the new worktree, if any, of a session that failed to be with err.
func (rt *Runtime) retract(ctx context.Context, record store.Session, err error) error {
	if record.Worktree.Path == "" {
		return err
	}
	return errors.Join(err, rt.tree(record).Remove(context.WithoutCancel(ctx), false))
}
