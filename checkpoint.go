package reins

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/reins/reins/internal/checkpoint"
	"github.com/reins/reins/internal/store"
)

// ErrNoCheckpoints means that there is nothing to compare or to undo: the
// workspace is not in git, checkpoints are switched off, or no run changed a file.
var ErrNoCheckpoints = errors.New("reins: no checkpoints")

// noCheckpoints is [ErrNoCheckpoints] in the words of its cause.
type noCheckpoints string

func (e noCheckpoints) Error() string { return string(e) }
func (e noCheckpoints) Unwrap() error { return ErrNoCheckpoints }

func (rt *Runtime) checkpoints() checkpoint.Store { return rt.commons.Checkpoints }

// A history is a session's checkpoints in the repository that it is in, or some of them.
type history struct {
	*Session
	repo    *checkpoint.Repo
	entries []store.Checkpoint
}

// withHistory calls work while no snapshot is taken in the repository.
func (s *Session) withHistory(ctx context.Context, work func(history) error) error {
	info, err := s.Info(ctx) // which ends a run that has died
	if err != nil {
		return err
	}
	return s.withHistoryIn(ctx, info.Dir, work)
}

// withHistoryIn is withHistory by way of any checkout of the repository.
func (s *Session) withHistoryIn(ctx context.Context, dir string, work func(history) error) error {
	repo, err := s.rt.checkpoints().Open(dir)
	switch {
	case errors.Is(err, checkpoint.ErrNoRepository):
		if remote := s.checkLocal(ctx); remote != nil {
			return remote
		}
		return noCheckpoints(fmt.Sprintf("there are no checkpoints, as %v; after git init, runs will have them", err))
	case errors.Is(err, fs.ErrNotExist):
		if record, err := s.rt.store.Session(ctx, s.id); err == nil && record.Home != s.rt.store.Home() {
			return noCheckpoints(fmt.Sprintf("this machine lacks the workspace %s; do this in %s", dir, s.rt.store.Where(ctx, record.Home)))
		}
		return noCheckpoints(fmt.Sprintf("there are no checkpoints, as the workspace %s is gone", dir))
	case err != nil:
		return s.wrap(err)
	}
	return repo.Hold(ctx, func(repo *checkpoint.Repo) error {
		entries, err := s.rt.store.Checkpoints(ctx, s.id)
		entries = slices.DeleteFunc(entries, func(c store.Checkpoint) bool { return c.Repo != repo.Name && c.Home == s.rt.store.Home() })
		if err != nil {
			return s.wrap(err)
		}
		if len(entries) > 0 {
			return work(history{s, repo, entries})
		}
		switch remote := s.checkLocal(ctx); {
		case remote != nil:
			return remote
		case s.rt.commons.NoCheckpoints:
			return noCheckpoints("there are no checkpoints, as config.toml has checkpoints = false")
		case s.subagent:
			return noCheckpoints("a subagent has no checkpoints; its changes are among those of the run that started it")
		}
		return work(history{s, repo, nil})
	})
}

// checkLocal fails if the session's last turn was done on another machine's files.
func (s *Session) checkLocal(ctx context.Context) error {
	last, err := s.rt.store.LastTurn(ctx, s.id)
	if err != nil || last.Harness == "" {
		return s.wrap(err)
	}
	if h, unknown := s.rt.harnesses.Get(last.Harness); unknown == nil && h.About.Remote {
		return noCheckpoints(fmt.Sprintf("there are no checkpoints here, as %s works on another machine's files; diff and undo there", last.Harness))
	}
	return nil
}

// since narrows h to a run and all that came after it.
func (h history) since(ctx context.Context, run string) (history, error) {
	r, err := h.rt.store.Run(ctx, h.id, run)
	if err != nil {
		return h, h.wrap(fmt.Errorf("run %q: %w", run, err))
	}
	if r.LastSeq == 0 {
		return h, fmt.Errorf("%w; its changes are known once it has", h.wrap(ErrBusy))
	}
	h.entries = slices.DeleteFunc(slices.Clone(h.entries), func(c store.Checkpoint) bool { return 0 < c.Seq && c.Seq < r.FirstSeq })
	return h, nil
}

// only narrows h to a run.
func (h history) only(ctx context.Context, run string) (history, error) {
	h, err := h.since(ctx, run)
	if err != nil {
		return h, err
	}
	h.entries = slices.DeleteFunc(h.entries, func(c store.Checkpoint) bool { return c.Run != run })
	if len(h.entries) == 0 || h.entries[0].All.After == "" {
		return h, noCheckpoints(fmt.Sprintf("%s has no checkpoint: it could not change files, or none was taken", run))
	}
	return h, nil
}

// sum returns what all of h's changes come to.
func (h history) sum(ctx context.Context) (checkpoint.Changes, error) {
	series := make([]checkpoint.Changes, len(h.entries))
	for i, c := range h.entries {
		err := h.checkHere(ctx, c)
		if c.Changed == (store.Sides{}) {
			continue
		} else if err != nil {
			return nil, err
		}
		if series[i], err = h.repo.Changes(ctx, c.Changed.Before, c.Changed.After); err != nil {
			return nil, h.wrap(fmt.Errorf("reading a checkpoint: %w", err))
		}
	}
	return checkpoint.Sum(series...), nil
}

// underWay returns the changes so far of h's last run, if that has not ended.
func (h history) underWay(ctx context.Context) (checkpoint.Changes, error) {
	if len(h.entries) == 0 {
		return nil, nil
	}
	c := h.entries[len(h.entries)-1]
	if c.Run == "" || c.All.After != "" {
		return nil, nil
	}
	if run, err := h.rt.store.Run(ctx, h.id, c.Run); err != nil || run.LastSeq > 0 {
		return nil, h.wrap(err)
	}
	if err := h.checkHere(ctx, c); err != nil {
		return nil, err
	}
	now, err := h.repo.Snapshot(ctx)
	if err != nil {
		return nil, h.wrap(err)
	}
	return h.repo.Changes(ctx, c.All.Before, now)
}

// filesAfter returns the checkout as a run left it. For a run with no
// checkpoint, that is the nearest state on record. Dir is in any checkout of the
// repository, as the session's own may be gone.
func (s *Session) filesAfter(ctx context.Context, dir, run string) (state checkpoint.State, err error) {
	err = s.withHistoryIn(ctx, dir, func(h history) error {
		later, err := h.since(ctx, run)
		if err != nil {
			return err
		}
		earlier := h.entries[:len(h.entries)-len(later.entries)]
		var source store.Checkpoint
		if len(later.entries) > 0 && later.entries[0].Run == run {
			source = later.entries[0]
		} else if len(earlier) > 0 {
			source = earlier[len(earlier)-1]
		}
		state = source.All.After
		for _, c := range later.entries {
			if c.Run != run && state == "" {
				source, state = c, c.All.Before
			}
		}
		if state == "" {
			return noCheckpoints("there is no checkpoint of the files after " + run)
		}
		return h.checkHere(ctx, source)
	})
	return state, err
}

// checkpointPruner must be called before the session is deleted. What it returns
// then removes the checkpoints that no other session holds.
func (s *Session) checkpointPruner(ctx context.Context) func() error {
	repos, err := s.rt.store.CheckpointRepos(ctx, s.id)
	return func() error {
		for _, repo := range repos {
			err = errors.Join(err, s.rt.pruneCheckpoints(ctx, repo))
		}
		return err
	}
}
