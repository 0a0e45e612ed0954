package reins

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/checkpoint"
	"github.com/reins/reins/internal/runner"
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
func (rt *Runtime) isolate(ctx context.Context, record *store.Session, rights runner.Rights) error {
	start, err := rt.capture(ctx, record)
	if err != nil {
		return err
	}
	return rt.plant(ctx, record, start, rights)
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
func (rt *Runtime) plant(ctx context.Context, record *store.Session, start worktree.Start, rights runner.Rights) error {
	t := rt.tree(*record)
	trusted, err := rt.store.Trusted(ctx, t.Project)
	if err == nil {
		err = t.Create(ctx, start, cmp.Or(record.Name, record.Agent), record.LastSeq)
	}
	if err != nil {
		return fmt.Errorf("making a worktree of %s: %w", t.Target(), err)
	}
	record.Worktree.Branch, record.Worktree.Head = t.Branch, t.Head
	if rights.Trusts(trusted) {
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
	return errors.Join(err, rt.uproot(context.WithoutCancel(ctx), record, false))
}

func (k kin) MendWorktree(ctx context.Context, rights runner.Rights) (news string, err error) {
	record, err := k.rt.store.Session(ctx, k.id)
	if err != nil || record.Worktree.Path == "" {
		return "", err
	}
	unlock, err := k.lockWorktree(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	if record, err = k.rt.store.Session(ctx, k.id); err != nil {
		return "", err
	}
	switch t := k.rt.tree(record); {
	case record.Worktree.Discarded:
		news = fmt.Sprintf("The worktree was discarded. This run has a new one, a copy of %s as it is now.", t.Target())
		err = k.renew(ctx, record, rights)
	case t.Missing():
		news, err = k.restore(ctx, record)
	}
	if err != nil {
		return "", &driver.Error{
			Err: fmt.Errorf("its worktree is gone, and cannot be made again: %w", err),
			Fix: "Put " + record.Worktree.Project + " back, or start a new session.",
		}
	}
	return news, nil
}

// renew makes a worktree in the place of one that was discarded.
func (s *Session) renew(ctx context.Context, record store.Session, rights runner.Rights) error {
	t := s.rt.tree(record)
	start, err := t.Host.Capture(ctx, t.Target())
	if err != nil {
		return err
	}
	// A harness that was still in the folder may have put some of it back.
	if err := t.Remove(ctx, false); err != nil {
		return err
	}
	// The worktree must count as older than this run, whose first events may be in the log by now.
	last, err := s.rt.store.LastTurn(ctx, s.id)
	if err != nil {
		return err
	}
	record.LastSeq = last.LastSeq + 1
	if err := s.rt.plant(ctx, &record, start, rights); err != nil {
		return err
	}
	record.Worktree.Discarded, record.Worktree.Renewed = false, time.Now().UnixMicro()
	return s.rt.store.SetWorktree(context.WithoutCancel(ctx), s.id, record.Worktree)
}

// restore brings back a worktree whose folder was deleted.
func (s *Session) restore(ctx context.Context, record store.Session) (news string, err error) {
	t := s.rt.tree(record)
	if err := t.Restore(ctx); err != nil {
		return "", err
	}
	news = "The worktree's folder was gone. It is back, with what was committed or merged."
	if files, known := s.lastFiles(ctx, t); known && s.rt.restoreFiles(ctx, record, files) == nil {
		news = "The worktree's folder was gone. It is back as the last run left it, but for the files that git ignores."
	}
	return news, os.MkdirAll(record.Dir, 0o777)
}

// lastFiles returns the checkpoint after the last turn, unless a merge has come since.
func (s *Session) lastFiles(ctx context.Context, t worktree.Tree) (_ checkpoint.State, known bool) {
	last, err := s.rt.store.LastTurn(ctx, s.id)
	then, thenErr := t.BaseAt(ctx, last.FirstSeq)
	now, nowErr := t.BaseAt(ctx, math.MaxInt64)
	if errors.Join(err, thenErr, nowErr) != nil || then != now {
		return "", false
	}
	files, err := s.filesAfter(ctx, t.Path, last.ID)
	return files, err == nil
}

// restoreFiles makes a record's worktree hold the files of a checkpoint.
func (rt *Runtime) restoreFiles(ctx context.Context, record store.Session, files checkpoint.State) error {
	repo, err := rt.checkpoints().Open(record.Worktree.Path)
	if err == nil {
		err = repo.Restore(ctx, files)
	}
	return errors.Join(err, os.MkdirAll(record.Dir, 0o777))
}

// uproot removes a record's worktree, and what checkpoints remember of its files.
func (rt *Runtime) uproot(ctx context.Context, record store.Session, force bool) error {
	if repo, err := rt.checkpoints().Open(record.Worktree.Path); err == nil && repo.Top == record.Worktree.Path {
		_ = repo.Forget(ctx) // it is only a cache
	}
	return rt.tree(record).Remove(ctx, force)
}
