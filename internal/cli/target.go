package cli

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/fspath"
)

// A target says which session a prompt goes to.
type target struct {
	name, dir        string
	latest, worktree bool
	// source, if set, finds the session instead.
	source func() (*session, error)
}

// find returns the session, or nil if it is yet to be created.
func (t target) find(ctx context.Context, rt *reins.Runtime) (*session, error) {
	switch {
	case t.source != nil:
		return t.source()
	case t.latest:
		return latestUsed(ctx, rt, cmp.Or(t.dir, "."))
	case t.name == "":
		return nil, nil
	}
	if _, err := rt.Session(ctx, t.name); errors.Is(err, reins.ErrNotFound) && !isID(t.name) {
		return nil, nil
	}
	return findSession(ctx, rt, t.name)
}

// latestUsed passes over the sessions that an open chat has made ready, but not yet used.
func latestUsed(ctx context.Context, rt *reins.Runtime, dir string) (*session, error) {
	for q := (reins.SessionQuery{Dir: dir, Limit: 1}); ; {
		switch infos, err := rt.Sessions(ctx, q); {
		case err != nil:
			return nil, err
		case len(infos) == 0:
			return nil, usagef("there is no session in this folder to continue; leave out --continue to start one")
		case infos[0].LastSeq > 0 || infos[0].State != reins.SessionIdle:
			return findSession(ctx, rt, infos[0].ID)
		default:
			q.After = &infos[0]
		}
	}
}

// prepare creates the session if s is nil, and saves those of a run's settings that last.
func (t target) prepare(ctx context.Context, rt *reins.Runtime, s *session, run reins.Settings) (*session, error) {
	if s == nil {
		opts := reins.SessionOptions{Name: t.name, Dir: t.dir, Worktree: t.worktree}
		opts.Settings = reins.Settings{Expert: run.Expert, Team: run.Team, Harness: run.Harness}
		keepLasting(&opts.Settings, run)
		created, err := create(ctx, rt, opts, run.Trust)
		if err == nil {
			return describe(ctx, rt, created)
		} else if !errors.Is(err, reins.ErrNameTaken) {
			return nil, err
		}
		if s, err = findSession(ctx, rt, t.name); err != nil { // another process was quicker
			return nil, err
		}
	}
	if err := s.converses(); err != nil {
		return nil, err
	}
	if t.worktree && s.info.Worktree == nil {
		return nil, usagef("session %s has no worktree, and cannot move; carry on in one with `reins sessions fork --worktree %[1]s`", s.ref())
	}
	if t.dir != "" && !sameFolder(t.dir, s.info.Dir) && !sameFolder(t.dir, s.original()) {
		return nil, usagef("session %s works in %s; leave out --dir, or start another session", s.ref(), s.info.Dir)
	}
	if !keepLasting(new(s.info.Settings), run) {
		return s, nil
	}
	return s, s.Configure(ctx, func(saved *reins.Settings) { keepLasting(saved, run) })
}

// create lets --trust count for the hook of a new worktree, though no session keeps it.
func create(ctx context.Context, rt *reins.Runtime, opts reins.SessionOptions, trust bool) (*reins.Session, error) {
	opts.Settings.Trust = trust && opts.Worktree
	s, err := rt.NewSession(ctx, opts)
	if err == nil && opts.Settings.Trust {
		err = s.Configure(ctx, func(saved *reins.Settings) { saved.Trust = false })
	}
	return s, err
}

// original returns the folder that the workspace is a copy of, or else the workspace.
func (s *session) original() string {
	if w := s.info.Worktree; w != nil {
		return filepath.Join(w.Checkout, strings.TrimPrefix(s.info.Dir, w.Path))
	}
	return s.info.Dir
}

// keepLasting copies the settings that a session keeps, and reports whether
// there were any. What loosens permissions must be asked for each time.
func keepLasting(saved *reins.Settings, run reins.Settings) bool {
	if run.Permission == reins.Auto {
		run.Permission = ""
	}
	saved.Permission = cmp.Or(run.Permission, saved.Permission)
	saved.Mode = cmp.Or(run.Mode, saved.Mode)
	saved.Instructions = cmp.Or(run.Instructions, saved.Instructions)
	if len(run.Fallback) > 0 {
		saved.Fallback = run.Fallback
	}
	for _, dir := range run.AddDirs {
		if !slices.ContainsFunc(saved.AddDirs, func(known string) bool { return sameFolder(known, dir) }) {
			saved.AddDirs = append(saved.AddDirs, dir)
		}
	}
	return run.Permission != "" || run.Mode != "" || run.Instructions != "" || len(run.AddDirs)+len(run.Fallback) > 0
}

func sameFolder(a, b string) bool { return fspath.Same(filepath.Clean(a), filepath.Clean(b)) }
