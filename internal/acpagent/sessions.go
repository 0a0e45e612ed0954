package acpagent

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/reins/reins"
)

type sessionRef struct {
	ID string `json:"sessionId"`
}

func (a *agent) newSession(ctx context.Context, r setupRequest) (any, error) {
	setup, err := r.read()
	if err != nil {
		return nil, err
	}
	settings := a.Session
	a.mu.Lock()
	settings.Harness = cmp.Or(settings.Harness, a.firstHarness)
	a.mu.Unlock()
	if settings.Harness, err = a.Cast(ctx, settings.Harness); err != nil {
		return nil, err
	}
	created, err := a.rt.NewSession(ctx, reins.SessionOptions{Dir: r.Dir, Settings: settings})
	if err != nil {
		return nil, err
	}
	a.report("noting a new session", a.drafts.add(created.ID()))
	s, err := a.open(ctx, created, setup)
	if err != nil {
		return nil, errors.Join(err, a.drafts.discard(a.alive, created))
	}
	a.mu.Lock()
	a.firstHarness = s.opened.Settings.Harness
	a.mu.Unlock()
	return s.greet(object{"sessionId": s.ID()}), nil
}

func (a *agent) loadSession(ctx context.Context, r setupRequest) (any, error) {
	s, err := a.reopen(ctx, r)
	if err != nil {
		return nil, err
	}
	if err := s.replay(ctx); err != nil {
		return nil, errors.Join(err, a.close(a.alive, s))
	}
	return s.greet(object{}), nil
}

func (a *agent) resumeSession(ctx context.Context, r setupRequest) (any, error) {
	s, err := a.reopen(ctx, r)
	if err != nil {
		return nil, err
	}
	return s.greet(object{}), nil
}

func (a *agent) reopen(ctx context.Context, r setupRequest) (*session, error) {
	stored, setup, err := a.locate(ctx, r)
	if err != nil {
		return nil, err
	}
	return a.open(ctx, stored, setup)
}

func (a *agent) forkSession(ctx context.Context, r setupRequest) (any, error) {
	stored, setup, err := a.locate(ctx, r)
	if err != nil {
		return nil, err
	}
	fork, err := stored.Fork(ctx, reins.ForkOptions{})
	if err != nil {
		return nil, err
	}
	a.report("noting a new session", a.drafts.add(fork.ID()))
	s, err := a.open(ctx, fork, setup)
	if err != nil {
		return nil, errors.Join(err, fork.Delete(a.alive))
	}
	return s.greet(object{"sessionId": s.ID()}), nil
}

// locate returns the stored session that r names, which must be in r's folder.
func (a *agent) locate(ctx context.Context, r setupRequest) (*reins.Session, setup, error) {
	setup, err := r.read()
	if err != nil {
		return nil, setup, err
	}
	stored, err := a.stored(ctx, r.ID)
	if err != nil {
		return nil, setup, err
	}
	info, err := stored.Info(ctx)
	if dir, _ := filepath.EvalSymlinks(r.Dir); err == nil && dir != info.Dir {
		err = invalid("session %s works in %s, not in %s; open it from there", r.ID, info.Dir, r.Dir)
	}
	return stored, setup, err
}

func (a *agent) stored(ctx context.Context, id string) (*reins.Session, error) {
	if id == "" {
		return nil, invalid("sessionId is missing")
	}
	s, err := a.rt.Session(ctx, id)
	if errors.Is(err, reins.ErrNotFound) || err == nil && s.ID() != id { // it was a name
		return nil, refusal(codeNotFound, "there is no session %q; it was deleted, or closed before its first prompt", id)
	}
	return s, err
}

// open makes a stored session one of the editor's. It is silent until [session.greet].
func (a *agent) open(ctx context.Context, stored *reins.Session, setup setup) (*session, error) {
	if old, err := a.session(stored.ID()); err == nil && old.prompting() {
		return nil, invalid("session %s is answering a prompt of this editor's; wait for it, or cancel it", old.ID())
	}
	if err := setup.apply(ctx, stored); err != nil {
		return nil, err
	}
	info, err := stored.Info(ctx)
	if err != nil {
		return nil, err
	}
	a.mu.Lock()
	s, old := newSession(a, stored, info, *a.client), a.sessions[info.ID]
	s.mounted = len(setup.servers) > 0
	a.sessions[info.ID] = s
	a.mu.Unlock()
	if old != nil {
		old.stop()
		if old.mounted && !s.mounted {
			a.report("unmounting MCP servers", stored.Mount(ctx, nil))
		}
	}
	return s, nil
}

// session returns one that the editor has open.
func (a *agent) session(id string) (*session, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	s := a.sessions[id]
	if s == nil {
		return nil, notOpen(id)
	}
	return s, context.Cause(s.watching)
}

func notOpen(id string) error {
	return refusal(codeNotFound, "session %q is not open; load it, or start a new one", id)
}

func (a *agent) closeSession(ctx context.Context, r sessionRef) (any, error) {
	s, err := a.session(r.ID)
	if s == nil {
		return nil, err
	}
	if err := a.close(ctx, s); err != nil {
		return nil, err
	}
	// To keep the harness for no time is to let it go.
	a.chores.Go(func() { a.report("releasing a harness", s.Keep(a.alive, time.Nanosecond)) })
	return object{}, nil
}

// close cancels the editor's prompts, and takes back what it lent the session.
func (a *agent) close(ctx context.Context, s *session) error {
	a.cancelCalls(promptsOf(s.ID()))
	a.awaitCalls(promptsOf(s.ID()))
	a.mu.Lock()
	if a.sessions[s.ID()] == s {
		delete(a.sessions, s.ID())
	}
	a.mu.Unlock()
	s.stop()
	if s.mounted {
		if err := s.Mount(ctx, nil); err != nil && !errors.Is(err, reins.ErrNotFound) {
			return err
		}
	}
	return a.drafts.discard(ctx, s.Session)
}

// deleteSession succeeds for a session that is gone already.
func (a *agent) deleteSession(ctx context.Context, r sessionRef) (any, error) {
	if s, _ := a.session(r.ID); s != nil {
		if err := a.close(ctx, s); err != nil {
			return nil, err
		}
	}
	stored, err := a.stored(ctx, r.ID)
	if err == nil {
		err = stored.Delete(ctx)
	}
	if err != nil && rpcError(err).Code != codeNotFound {
		return nil, err
	}
	return object{}, nil
}
