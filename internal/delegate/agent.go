package delegate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/reins/reins"
)

// An agent is a session that the client has started.
type agent struct {
	name     string
	session  *reins.Session
	settings reins.Settings

	// The server's lock guards the rest. An agent holds a slot while it has users.
	latest *job
	slot   *flock.Flock
	users  int
}

// start gives a new agent its first job, under the name wished for or one like it.
func (s *server) start(ctx context.Context, wish string, p reins.Prompt) (*job, error) {
	if err := s.rt.Check(p); err != nil {
		return nil, err
	}
	a := &agent{settings: p.Settings}
	if err := s.occupy(a); err != nil {
		return nil, err
	}
	defer s.vacate(a)
	// The session keeps what limits it, for a person who carries it on.
	kept := reins.Settings{Harness: p.Settings.Harness, Mode: p.Settings.Mode, Deny: p.Settings.Deny, NoUserConfig: p.Settings.NoUserConfig}
	if p.Settings.Permission != reins.Auto {
		kept.Permission = p.Settings.Permission
	}
	var err error
	if a.session, err = s.rt.NewSession(ctx, reins.SessionOptions{Dir: s.Dir, Settings: kept}); err != nil {
		return nil, err
	}
	s.change(func() {
		a.name = wish
		for n := 2; s.agents[a.name] != nil; n++ {
			a.name = fmt.Sprint(wish, "-", n)
		}
		s.agents[a.name] = a
	})
	return s.submit(ctx, a, p)
}

// message returns the job that text became, or nil if it joined one in progress.
func (s *server) message(ctx context.Context, a *agent, text string) (*job, error) {
	if err := s.occupy(a); err != nil {
		return nil, err
	}
	defer s.vacate(a)
	s.mu.Lock()
	latest := a.latest
	idle := latest == nil || latest.report != ""
	s.mu.Unlock()
	if idle {
		return s.submit(ctx, a, reins.Prompt{Text: text, Settings: a.settings})
	}
	// A run that is queued must be followed, whatever becomes of this call.
	run, err := latest.run.Steer(s.open, reins.Prompt{Text: text})
	if run == nil || err != nil {
		return nil, err
	}
	return s.adopt(a, run), nil
}

func (s *server) submit(ctx context.Context, a *agent, p reins.Prompt) (*job, error) {
	p.Wait = s.Wait || s.asker() != nil
	run, err := a.session.Submit(ctx, p)
	if err != nil {
		return nil, err
	}
	return s.adopt(a, run), nil
}

func (s *server) find(name string) (*agent, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if a := s.agents[name]; a != nil {
		return a, nil
	}
	names := strings.Join(slices.Sorted(maps.Keys(s.agents)), ", ")
	return nil, fmt.Errorf("there is no subagent %q; yours are: %s", name, cmp.Or(names, "none"))
}

// occupy makes sure that a has a slot, until vacate. Slots are files, so that the
// limit also ends a chain of servers, each started by the last one's harness.
func (s *server) occupy(a *agent) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := os.MkdirAll(s.Locks, 0o700); err != nil {
		return err
	}
	for n := 1; a.slot == nil; n++ {
		if n > s.AtOnce {
			return fmt.Errorf("at most %d subagents work at once (subagents.at_once in config.toml); wait for one to finish, or do this yourself", s.AtOnce)
		}
		slot := flock.New(filepath.Join(s.Locks, fmt.Sprint(n, ".lock")))
		if free, err := slot.TryLock(); err != nil {
			return err
		} else if free {
			a.slot = slot
		}
	}
	a.users++
	return nil
}

func (s *server) vacate(a *agent) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if a.users--; a.users == 0 {
		_ = a.slot.Close() // the lock goes with the file
		a.slot = nil
	}
}
