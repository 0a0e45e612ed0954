package reins

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/reins/reins/internal/proc"
	"github.com/reins/reins/internal/runner"
	"github.com/reins/reins/internal/store"
)

// An owner is this process's hold on a session. It alone writes the log and
// runs harnesses; all others commit commands and ring.
type owner struct {
	*Session
	// client is the id under which this process holds it, until term lapses.
	client   string
	term     store.Term
	yield    func() error
	runner   *runner.Runner
	job      *runner.Job // nil between runs
	released chan struct{}
	// keep is the idle time that [Session.Keep] asks for, or zero.
	keep atomic.Int64
}

// take returns nil if the session has an owner already.
func (s *Session) take(ctx context.Context) (*owner, error) {
	c, err := s.rt.peers.claim(ctx, s)
	if c == nil {
		return nil, err
	}
	s.bell.Host()
	o := &owner{Session: s, client: c.id, term: c.term, yield: c.yield, released: make(chan struct{}), runner: &runner.Runner{
		Session: s.id, Dir: s.dir, Harnesses: s.rt.harnesses, Commons: s.rt.commons, Kin: kin{s}, Term: c.term.Context(), Open: s.rt.open,
		FilesDir: filepath.Join(s.home(), "files"), GuardLock: filepath.Join(s.home(), "guard.lock"),
		Store: s.rt.store, Log: c.log, Bell: s.bell, Limits: s.rt.limits, Logger: s.rt.logger.With("session", s.id),
	}}
	s.mu.Lock()
	s.owner = o
	s.mu.Unlock()
	if err := o.outlastHarnesses(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("the harness of a dead process is still running: %w", err), o.release())
	}
	return o, nil
}

// outlastHarnesses waits for those of an earlier owner, as two must never write
// one native session. One that lapsed because it is frozen cannot stop them, and
// is left with its native sessions.
func (o *owner) outlastHarnesses(ctx context.Context) error {
	shared, limit := o.rt.store.Shared(), o.rt.limits.Start
	if shared {
		limit = o.rt.limits.Grace
	}
	waiting, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := proc.AwaitGuards(waiting, o.runner.GuardLock)
	if !shared || !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
		return err
	}
	o.runner.Log.Unbind()
	if err := o.runner.Log.Flush(); err != nil {
		return err
	}
	return os.Remove(o.runner.GuardLock)
}

func (o *owner) release() error {
	if o.job != nil {
		o.job.Stop(store.Kill, "the log cannot be written")
		<-o.job.Done()
	}
	if o.rt.open.Err() != nil {
		o.rt.store.Fold() // while the harnesses stop
	}
	o.runner.Release(0)
	err := o.runner.Log.Close()
	o.mu.Lock()
	o.owner = nil
	o.mu.Unlock()
	o.bell.Leave()
	err = errors.Join(err, o.yield())
	o.bell.Announce()
	if o.term.Lapsed() {
		o.bell.Call() // calls from this process have not reached the next owner
	}
	close(o.released)
	return err
}

// serve does runs until nothing is left to do or to keep warm, or until the
// next run is one that its own process should do.
func (o *owner) serve(ctx context.Context) error {
	ticker := time.NewTicker(min(glance, o.rt.limits.Idle))
	defer ticker.Stop()
	for closing := o.rt.open.Done(); ; {
		called, reviewed := o.bell.Called(), time.Now()
		next, err := o.review(ctx)
		if err != nil {
			return err
		}
		if o.job == nil {
			if stay, err := o.advance(ctx, next); !stay {
				return err
			}
		}
		var ended <-chan struct{}
		if o.job != nil {
			ended = o.job.Done()
		}
		for quiet := true; quiet; {
			quiet = false
			select {
			case <-ended:
				o.job = nil
			case <-called:
			case <-ticker.C:
				if quiet = o.mayRest(reviewed); !quiet {
					o.bell.Call() // in case a ring was lost
				}
			case <-closing:
				closing = nil
			case <-o.runner.Log.Stopped():
				return nil // release has the error
			}
		}
	}
}

// mayRest reports whether the store can be spared another look at the next glance.
func (o *owner) mayRest(reviewed time.Time) bool {
	return time.Since(reviewed)+glance < o.rt.peers.lookAgain() && (o.job != nil || o.keepsWarm())
}

// keepsWarm stops the harnesses that have been idle for too long, and reports whether any is left.
func (o *owner) keepsWarm() bool {
	return o.runner.Release(cmp.Or(time.Duration(o.keep.Load()), o.rt.limits.Idle))
}

// review acts on the commands in the queue, and returns the next run to start.
func (o *owner) review(ctx context.Context) (next *store.Entry, err error) {
	log := o.runner.Log
	if err := log.Flush(); err != nil {
		return nil, err
	}
	if err := o.runner.LogUndos(ctx); err != nil {
		return nil, err
	}
	queue, err := o.queue(ctx)
	if err != nil {
		return nil, err
	}
	for _, e := range queue {
		how, reason := o.verdict(ctx, e)
		switch {
		case o.job != nil && e.Run == o.job.ID:
			if how != 0 {
				o.job.Stop(how, reason)
			}
		case e.FirstSeq > 0:
			err = o.bury(ctx, e)
		case o.job != nil && e.Steers == o.job.ID: // the job sees to it
		case how != 0:
			err = o.runner.Dismiss(ctx, e.Run, reason)
		default:
			if e.Steers != "" && (o.job != nil || next == nil || next.Run != e.Steers) {
				log.Steered(e.Run, false)
			}
			next = cmp.Or(next, &e)
		}
		if err != nil {
			return nil, err
		}
	}
	return next, log.Flush()
}

// verdict says whether a run is to be stopped, and why.
func (o *owner) verdict(ctx context.Context, e store.Entry) (store.Stop, string) {
	running := o.job != nil && e.Run == o.job.ID
	switch {
	case e.Stop != 0:
		return e.Stop, e.StopReason
	case o.rt.open.Err() != nil && (running || e.Client == o.client):
		return store.Interrupt, runner.Closed
	case !o.rt.peers.gone(ctx, e.Client):
		return 0, ""
	case o.rt.store.Shared():
		return store.Interrupt, runner.Stranded
	}
	return store.Interrupt, "the process that submitted it has gone"
}

// advance starts the next run if there is one, and reports whether to stay the owner.
func (o *owner) advance(ctx context.Context, next *store.Entry) (stay bool, err error) {
	keep := time.Duration(o.keep.Load())
	switch {
	case o.rt.open.Err() != nil, next == nil && o.rt.peers.wanted(ctx, o.Session):
		return false, nil
	case next == nil && o.subagent && keep == 0:
		o.warming.Store(nil)
		return false, nil // or every one that has ever worked would stay warm
	case next == nil:
		o.warmUp()
		_, err := o.rt.store.LastSeq(ctx, o.id) // fails once the session is deleted
		return err == nil && o.keepsWarm(), nil
	case next.Client != o.client && keep == 0:
		return false, nil // this process may end at any time, and the run with it
	}
	order, err := o.runner.Order(ctx, next.Run)
	if err != nil {
		return false, err
	}
	if o.rt.store.Shared() { // where to claim a session leaves nothing on disk
		if err := os.MkdirAll(o.home(), 0o700); err != nil {
			return false, err
		}
	}
	if order.Score != "" {
		return o.conduct(next.Run, order), nil
	}
	h, err := o.rt.harnesses.Get(order.Harness)
	if next.Client != o.client &&
		(err != nil || o.rt.fingerprint(h) != order.Fingerprint || slices.ContainsFunc(order.Fallback, o.rt.definesOtherwise)) {
		return false, nil
	}
	if err == nil {
		o.job = o.runner.Start(next.Run, order, h)
	}
	return err == nil, err
}
