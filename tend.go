package reins

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/reins/reins/internal/nospace"
	"github.com/reins/reins/internal/store"
)

// tend sees to it that this runtime's runs in the session get done: by the
// present owner, or else by becoming the owner.
func (s *Session) tend() {
	s.mu.Lock()
	s.nudged, s.fault = true, nil
	s.tending = s.tending || s.rt.spawn(s.contend)
	s.mu.Unlock()
	s.bell.Call()
}

func (s *Session) contend() {
	for again := true; again; {
		s.mu.Lock()
		s.nudged = false
		s.mu.Unlock()

		self := s.rt.peers.self()
		err := s.ownWhenDue(self)
		if s.deleted(self) { // a harness that was warming may have put its folder back
			err = os.RemoveAll(s.home())
		}
		if s.rt.ousted(self, err) {
			err = nil
			s.recoverFromLapse()
		} else if err != nil {
			err = nospace.Explain(err)
			s.abandon(self, err)
			s.rt.logger.Error("running a session", "session", s.id, "error", err)
		}

		s.mu.Lock()
		again = s.nudged && s.rt.open.Err() == nil
		if s.tending = again; !again {
			s.fault = s.wrap(err)
		}
		s.mu.Unlock()
	}
	s.bell.Announce()
}

func (s *Session) deleted(self client) bool {
	_, err := s.rt.store.LastSeq(self.term.Context(), s.id)
	return errors.Is(err, ErrNotFound)
}

// recoverFromLapse waits for the next term, and closes the runs of the last unless
// another process has. Later runs may have been submitted meanwhile.
func (s *Session) recoverFromLapse() {
	if _, err := s.rt.process.Term(s.rt.open); err != nil {
		return
	}
	if err := s.reap(s.rt.open); err != nil && s.rt.open.Err() == nil { // every reader tries again
		s.rt.logger.Warn("closing the runs of a lapsed lease", "session", s.id, "error", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.nudged = true
}

func (s *Session) faulted() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.fault
}

// ownWhenDue returns when this runtime has no run left in the queue. Whenever
// the next one is its own and nobody holds the session, it does the work.
func (s *Session) ownWhenDue(self client) error {
	ctx := self.term.Context()
	mine := func(e store.Entry) bool { return e.Client == self.id }
	for {
		changed, closing := s.bell.Changed(), s.rt.open.Err() != nil
		queue, err := s.queue(ctx)
		if err != nil {
			return err
		}
		due := slices.ContainsFunc(queue, mine)
		if !due && (closing || len(queue) > 0 || s.warming.Load() == nil) {
			return nil
		}
		if !due || closing || mine(queue[0]) || s.needsOwner(ctx, queue) {
			o, err := s.take(ctx)
			if err != nil {
				return err
			}
			if o != nil {
				if err := cmp.Or(o.serve(ctx), o.release()); err != nil {
					return err
				}
				continue
			}
		}
		if !due {
			s.warming.Store(nil) // the session is another process's
			return nil
		}
		if closing {
			return nil // the owner will find this client gone
		}
		select {
		case <-changed:
		case <-time.After(s.rt.peers.lookAgain()):
		case <-ctx.Done():
		case <-s.rt.open.Done():
		}
	}
}

// needsOwner reports whether any entry must be ended if nobody holds the session.
func (s *Session) needsOwner(ctx context.Context, queue []store.Entry) bool {
	return slices.ContainsFunc(queue, func(e store.Entry) bool {
		return e.FirstSeq > 0 || e.Stop != 0 || s.rt.peers.gone(ctx, e.Client)
	})
}

// reap ends the runs that nobody is left to end. It does nothing while the
// session has an owner.
func (s *Session) reap(ctx context.Context) error {
	if s.bell.Hosting() {
		return nil
	}
	queue, err := s.queue(ctx)
	if err != nil || !s.needsOwner(ctx, queue) {
		return s.wrap(err)
	}
	o, err := s.take(ctx)
	if o != nil {
		_, err = o.review(ctx)
		err = cmp.Or(err, o.release()) // which repeats an error of the log
	}
	if errors.Is(err, store.ErrLapsed) && ctx.Err() == nil { // everyone looks again in the next term
		return nil
	}
	return s.wrap(err)
}

// reapTree is reap for the session and every subagent below it.
func (s *Session) reapTree(ctx context.Context) error {
	children, err := s.rt.store.Children(ctx, s.id)
	for _, record := range children {
		err = errors.Join(err, s.rt.handle(record).reapTree(ctx))
	}
	return errors.Join(err, s.reap(ctx))
}
