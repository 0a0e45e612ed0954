package reins

import (
	"context"
	"errors"
	"time"

	"github.com/reins/reins/internal/bell"
	"github.com/reins/reins/internal/lease"
	"github.com/reins/reins/internal/store"
)

// tenants are the [peers] of a shared database. Each holds what it has for a
// term, and is another client in the next.
type tenants struct {
	process *lease.Process
	store   *store.Store
}

func (t tenants) self() client {
	term := t.process.Latest()
	return client{term.ID, term}
}

// term waits out a lapse, but not an outage.
func (t tenants) term(ctx context.Context) (*lease.Term, error) {
	ctx, cancel := context.WithTimeout(ctx, max(t.process.Lease(), 10*time.Second))
	defer cancel()
	return t.process.Term(ctx)
}

func (t tenants) arrive(ctx context.Context) (client, error) {
	term, err := t.term(ctx)
	if err != nil {
		return client{}, err
	}
	return client{term.ID, term}, nil
}

func (t tenants) leave() error {
	t.process.Close()
	return nil
}

func (t tenants) gone(ctx context.Context, id string) bool {
	if term := t.process.Latest(); id == term.ID {
		return term.Lapsed()
	}
	alive, err := t.store.Alive(ctx, id)
	return !alive && err == nil
}

func (t tenants) claim(ctx context.Context, s *Session) (*claim, error) {
	term, err := t.term(ctx)
	if err != nil || s.bell.Hosting() { // an owner that has lapsed may still be stopping
		return nil, err
	}
	log, vacate, err := t.store.Lease(ctx, s.id, term.ID, term, s.bell.Announce)
	if err != nil && vacate != nil {
		term.Insist(vacate)
		s.bell.Announce()
	}
	if log == nil {
		return nil, err
	}
	return &claim{client{term.ID, term}, log, func() error {
		term.Insist(vacate)
		return nil
	}}, nil
}

func (t tenants) reserve(ctx context.Context, s *Session) (release func() error, err error) {
	unlock, err := t.process.Lock(ctx, "borrow "+s.id)
	return func() error {
		unlock()
		return nil
	}, err
}

func (t tenants) wanted(ctx context.Context, s *Session) bool {
	locked, _ := t.store.Locked(ctx, "borrow "+s.id) // a borrower goes on calling
	return locked
}

func (t tenants) bell(session string) bell.Bell { return t.process.Bell(session) }

// lookAgain is long, as a process may have thousands of sessions, and a ring is
// lost only if its sender dies just after a commit.
func (tenants) lookAgain() time.Duration { return 30 * time.Second }

// ousted reports whether err is only that c's leases have gone to others. Its
// runs are then closed as interrupted, like those of any process that has died.
func (rt *Runtime) ousted(c client, err error) bool {
	return rt.process != nil && (c.term.Lapsed() || errors.Is(err, store.ErrLapsed) || errors.Is(err, store.ErrFenced))
}

// disowned reports whether this runtime holds a session in a term that has lapsed.
func (rt *Runtime) disowned(session string) bool {
	rt.mu.Lock()
	s := rt.sessions[session].session.Value()
	rt.mu.Unlock()
	if s == nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.owner != nil && s.owner.term.Lapsed()
}
