// Package lease is a process's place on a shared database: the heartbeat that
// keeps it alive there, the locks that it holds meanwhile, and its wake-ups.
//
// A file lock would stay with a frozen process for ever. A lease runs out, and
// a process that cannot renew its own gives up a little before others may take it.
package lease

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/reins/reins/internal/bell"
	"github.com/reins/reins/internal/store"
)

// Departures is the topic that is rung when a process has closed, died or lapsed.
const Departures = store.Departure

// Shortest is the least that a lease lasts.
const Shortest = time.Second

// A Process is safe for concurrent use.
type Process struct {
	// Exchange carries rings to every process on the database.
	*bell.Exchange

	store  *store.Store
	self   store.Process // but for the ID
	runDir string
	logger *slog.Logger

	open    context.Context
	shut    context.CancelFunc
	running sync.WaitGroup

	mu   sync.Mutex
	term *Term
	// nudge ends the line's wait for a message.
	nudge context.CancelFunc
}

// Options describe a [Process].
type Options struct {
	// DataDir is the home, and RunDir the folder in it for the locks of live processes.
	DataDir, RunDir string
	Lease           time.Duration
	Logger          *slog.Logger
}

// Join makes this process alive on a shared store, until Close.
func Join(ctx context.Context, s *store.Store, opts Options) (*Process, error) {
	home, err := HomeID(opts.DataDir)
	if err != nil {
		return nil, err
	}
	host, _ := os.Hostname() // it is only for messages
	if err := s.Settle(ctx, store.Home{ID: home, Host: host, Dir: opts.DataDir}); err != nil {
		return nil, err
	}
	p := &Process{
		store: s, self: store.Process{Home: home, Lease: opts.Lease},
		runDir: opts.RunDir, logger: opts.Logger, nudge: func() {},
	}
	p.Exchange = bell.NewExchange(p.stir)
	line, err := s.Listen(ctx, opts.Lease/beats)
	if err != nil {
		return nil, err
	}
	if err := p.beat(ctx, line); err != nil {
		return nil, errors.Join(fmt.Errorf("taking a lease on the database: %w", err), line.Close(ctx))
	}
	p.open, p.shut = context.WithCancel(context.Background())
	p.running.Go(func() { p.keepUp(line) })
	p.running.Go(p.rouseStranded)
	return p, nil
}

// Close frees all that the process holds. If the database cannot be told, that
// happens when the lease runs out.
func (p *Process) Close() {
	p.shut()
	p.running.Wait()
}

// WindDown is for a process that has begun to stop. It waits for the database only
// until its lease runs out, since others then see to all that it has left.
func (p *Process) WindDown() {
	context.AfterFunc(p.Latest().Context(), func() {
		if p.open.Err() == nil {
			p.store.HangUp()
			p.RouseAll() // those who wait for a ring find the store closed
		}
	})
}

// Home returns the id of the process's home.
func (p *Process) Home() string { return p.self.Home }

// Lease returns how long a process stays alive without a word.
func (p *Process) Lease() time.Duration { return p.self.Lease }

// Latest returns the last term that was begun, which may have lapsed.
func (p *Process) Latest() *Term {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.term
}

// Term returns the present term. After a lapse it waits for the next.
func (p *Process) Term(ctx context.Context) (*Term, error) {
	for t := p.Latest(); ; t = p.Latest() {
		if !t.Lapsed() {
			return t, nil
		}
		select {
		case <-t.succeeded:
		case <-ctx.Done():
			return nil, fmt.Errorf("%w, which it cannot reach to take another: %w", store.ErrLapsed, ctx.Err())
		case <-p.open.Done():
			return nil, store.ErrLapsed
		}
	}
}

// rouseStranded wakes those who wait on a process that has departed.
func (p *Process) rouseStranded() {
	for departed := p.Heard(Departures); ; {
		select {
		case <-departed:
		case <-p.open.Done():
			return
		}
		departed = p.Heard(Departures)
		if sessions, err := p.store.Stranded(p.open); err == nil {
			p.Rouse(sessions)
		} else {
			p.RouseAll()
			departed = p.Heard(Departures) // which that has rung
		}
	}
}
