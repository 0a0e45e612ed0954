package reins

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/reins/reins/internal/bell"
	"github.com/reins/reins/internal/nospace"
	"github.com/reins/reins/internal/runner"
	"github.com/reins/reins/internal/wire"
)

// A Session is one conversation. It is safe for concurrent use, and needs no
// closing: an idle harness is released, and resumed at the next prompt.
type Session struct {
	rt       *Runtime
	id, dir  string
	subagent bool
	bell     bell.Bell
	// warming is the order whose harness [Session.Warm] wants started.
	warming atomic.Pointer[runner.Order]
	// scores holds the runner.Score of each conducted run that has yet to start.
	scores sync.Map
	// abandoned holds the reason for each run that the store has yet to be told to stop.
	abandoned sync.Map

	mu sync.Mutex
	// tending is set while a goroutine sees to this runtime's runs, and nudged
	// when it must look again before it stops.
	tending, nudged bool
	// fault is why that goroutine gave up.
	fault error
	owner *owner
}

// ID returns the session's id.
func (s *Session) ID() string { return s.id }

// home is the session's own folder.
func (s *Session) home() string { return s.rt.sessionHome(s.id) }

func (rt *Runtime) sessionHome(id string) string { return filepath.Join(rt.dataDir, "sessions", id) }

func (s *Session) wrap(err error) error {
	switch {
	case err == nil:
		return nil
	case s.rt.open.Err() != nil:
		return ErrClosed
	}
	return fmt.Errorf("session %s: %w", s.id, nospace.Explain(err))
}

// Info describes the session as it is now.
func (s *Session) Info(ctx context.Context) (SessionInfo, error) {
	if err := s.reap(ctx); err != nil {
		return SessionInfo{}, err
	}
	record, err := s.rt.store.Session(ctx, s.id)
	if err != nil {
		return SessionInfo{}, s.wrap(err)
	}
	return s.rt.describe(record)
}

// Memo returns [SessionOptions.Memo].
func (s *Session) Memo(ctx context.Context) ([]byte, error) {
	memo, err := s.rt.store.Memo(ctx, s.id)
	return memo, s.wrap(err)
}

// Configure changes the settings of the runs submitted from now on.
func (s *Session) Configure(ctx context.Context, change func(*Settings)) error {
	_, err := s.save(ctx, func(v *saved) error {
		next := v.Settings
		change(&next)
		picked, err := s.rt.check(next.changes(v.Settings))
		if err != nil {
			return err
		}
		// A model that was not changed along with the harness is the old one's.
		if next.Expert, next.Team = v.Expert, v.Team; picked.Harness != "" {
			next.Harness, next.Model, next.Effort = v.Harness, v.Model, v.Effort
		}
		next.Harness = cmp.Or(next.Harness, v.Harness)
		if v.Settings, err = s.rt.check(next); err != nil {
			return err
		}
		return s.rt.appoint(ctx, s.dir, v, picked)
	})
	return err
}

// save changes the stored settings, and returns them.
func (s *Session) save(ctx context.Context, change func(*saved) error) (saved, error) {
	for {
		record, err := s.rt.store.Session(ctx, s.id)
		if err != nil {
			return saved{}, s.wrap(err)
		}
		var v saved
		if err := wire.Unmarshal([]byte(record.Settings), &v); err != nil {
			return saved{}, s.wrap(err)
		}
		if err := change(&v); err != nil {
			return saved{}, err
		}
		text, err := wire.Marshal(v)
		if err != nil || string(text) == record.Settings {
			return v, err
		}
		if swapped, err := s.rt.store.Configure(ctx, s.id, record.Settings, string(text)); swapped || err != nil {
			return v, s.wrap(err)
		}
	}
}

// Rename gives the session a name, or takes its name away if that is empty.
func (s *Session) Rename(ctx context.Context, name string) error {
	if err := checkName(name); err != nil {
		return err
	}
	if err := s.rt.store.Rename(ctx, s.id, name); err != nil {
		return fmt.Errorf("renaming %s to %q: %w", s.id, name, err)
	}
	return nil
}

// Delete removes the session and its log, with those of its subagents and their
// worktrees. It fails with [ErrBusy] until every run has ended, and with
// [ErrUnmerged] until all work is merged or discarded. The harnesses' own copies
// stay, as they are the user's.
func (s *Session) Delete(ctx context.Context) error {
	if err := s.reapTree(ctx); err != nil {
		return err
	}
	if _, err := s.discard(ctx, DiscardOptions{}); err != nil {
		return err
	}
	pruneCheckpoints := s.checkpointPruner(ctx)
	deleted, err := s.rt.store.Delete(ctx, s.id)
	if errors.Is(err, ErrBusy) {
		return fmt.Errorf("%w; cancel it first", s.wrap(err))
	} else if err != nil {
		return s.wrap(err)
	}
	s.bell.Call() // an idle owner lets go
	s.bell.Announce()
	for _, id := range deleted {
		err = errors.Join(err, os.RemoveAll(s.rt.sessionHome(id)))
	}
	return errors.Join(err, pruneCheckpoints(), s.rt.clearRemains(ctx))
}
