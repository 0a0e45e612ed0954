package reins

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/reins/reins/internal/runner"
	"github.com/reins/reins/internal/store"
)

// abandon stops this runtime's runs, so that none is done after its caller has been
// told that it could not be. The cause may be that the store cannot be written, so
// the verdicts are kept in memory until it can.
func (s *Session) abandon(self client, cause error) {
	ctx := self.term.Context()
	queue, _ := s.rt.store.Queue(ctx, s.id) // if it cannot be read, nobody runs them either
	var runs []string
	reason := runner.GaveUp + cause.Error()
	for _, e := range queue {
		if _, already := s.abandoned.Load(e.Run); e.Client == self.id && !already {
			s.abandoned.Store(e.Run, reason)
			runs = append(runs, e.Run)
			if e.FirstSeq > 0 {
				_ = os.WriteFile(s.lastWords(e.Run), []byte(reason), 0o600) // even an empty one tells
			}
		}
	}
	if len(runs) > 0 {
		s.rt.spawn(func() {
			if s.stopAll(ctx, runs, reason) != nil {
				s.mend(ctx, runs, reason, cause)
			}
		})
	}
}

// lastWords is the file that says why a run was abandoned, in case the process
// ends before the store can be told.
func (s *Session) lastWords(run string) string { return filepath.Join(s.home(), run+".abandoned") }

// bury ends a run that nobody does any more, with the reason for which its own
// process gave it up, if it did.
func (o *owner) bury(ctx context.Context, e store.Entry) error {
	reason, err := os.ReadFile(o.lastWords(e.Run))
	if err != nil {
		return o.runner.Bury(ctx, e)
	}
	e.StopReason = cmp.Or(string(reason), runner.GaveUp+"the disk was full. Send another prompt to carry on.")
	if err := o.runner.Bury(ctx, e); err != nil {
		return err
	}
	if err := o.runner.Log.Flush(); err != nil {
		return err
	}
	_ = os.Remove(o.lastWords(e.Run)) // the log has them now
	return nil
}

// mend waits until the store can be written again, and then ends the abandoned runs.
func (s *Session) mend(ctx context.Context, runs []string, reason string, cause error) {
	for stopped := false; !stopped; {
		select {
		case <-time.After(glance):
			stopped = s.stopAll(ctx, runs, reason) == nil && s.reap(s.rt.open) == nil
		case <-ctx.Done():
			return
		case <-s.rt.open.Done():
			return
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if errors.Is(s.fault, cause) {
		s.fault = nil
	}
}

func (s *Session) stopAll(ctx context.Context, runs []string, reason string) error {
	for _, run := range runs {
		if err := s.rt.store.Stop(ctx, s.id, run, store.Interrupt, reason); err != nil {
			return err
		}
		s.abandoned.Delete(run)
		_ = os.Remove(s.lastWords(run)) // only one that had started has any
	}
	return nil
}

// queue returns the store's, with the runs that [Session.abandon] has yet to stop there as stopped.
func (s *Session) queue(ctx context.Context) ([]store.Entry, error) {
	// These are read first, as one is forgotten as soon as the store has it.
	var reasons map[string]string
	for run, reason := range s.abandoned.Range {
		if reasons == nil {
			reasons = map[string]string{}
		}
		reasons[run.(string)] = reason.(string)
	}
	queue, err := s.rt.store.Queue(ctx, s.id)
	for i, e := range queue {
		if reason, ok := reasons[e.Run]; ok && e.Stop == 0 {
			queue[i].Stop, queue[i].StopReason = store.Interrupt, reason
		}
	}
	return queue, err
}
