package hub

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reins/reins/tool"
)

// An errand is work that may outlast the request that began it: a tool call, or
// a subagent's run. Its outcome reaches the model once.
type errand struct {
	name   string
	kind   errandKind
	cancel context.CancelFunc
	done   chan struct{}
	result tool.Result
	err    error
	// loose is set once no request waits for it. errands.mu guards it.
	loose bool
}

type errandKind string

const (
	toolErrand  errandKind = "Call"
	agentErrand errandKind = "Subagent"
)

func (e *errand) finished() bool {
	select {
	case <-e.done:
		return true
	default:
		return false
	}
}

// report words the outcome of a finished errand.
func (e *errand) report() string {
	if e.err != nil {
		return fmt.Sprintf("%s %s failed: %v", e.kind, e.name, e.err)
	}
	return fmt.Sprintf("%s %s finished:\n%s", e.kind, e.name, e.result.Text)
}

// errands are those of one run whose outcome the model has yet to hear.
type errands struct {
	run context.Context
	end context.CancelFunc

	mu      sync.Mutex
	pending []*errand
	// changed is closed and replaced whenever a loose errand may have finished.
	changed chan struct{}
	running int
}

// Settle cancels all but the background work, and waits for it until ctx ends.
func (s *errands) Settle(ctx context.Context) error {
	return s.until(ctx, func() bool {
		foreground := s.running
		for _, e := range s.pending {
			if !e.loose {
				e.cancel()
			} else if !e.finished() {
				foreground--
			}
		}
		return foreground == 0
	})
}

// Close cancels what is going on, and waits for it until ctx ends.
func (s *errands) Close(ctx context.Context) error {
	s.end()
	return s.until(ctx, func() bool { return s.running == 0 })
}

// change calls f under the lock, and wakes whoever waits.
func (s *errands) change(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
	close(s.changed)
	s.changed = make(chan struct{})
}

// until calls holds under the lock, now and at every change, until it is true.
func (s *errands) until(ctx context.Context, holds func() bool) error {
	for {
		s.mu.Lock()
		changed, held := s.changed, holds()
		s.mu.Unlock()
		if held {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// start begins an errand, which the caller must hold or let loose.
func (s *errands) start(name string, kind errandKind, work func(context.Context) (tool.Result, error)) *errand {
	ctx, cancel := context.WithCancel(s.run)
	e := &errand{name: name, kind: kind, cancel: cancel, done: make(chan struct{})}
	s.change(func() { s.pending, s.running = append(s.pending, e), s.running+1 })
	go func() {
		defer cancel()
		e.result, e.err = work(ctx)
		s.change(func() {
			close(e.done)
			s.running--
		})
	}()
	return e
}

func (s *errands) letLoose(e *errand) { s.change(func() { e.loose = true }) }

func (s *errands) forget(e *errand) {
	s.change(func() { s.pending = slices.DeleteFunc(s.pending, func(other *errand) bool { return other == e }) })
}

// hold waits for an errand and reports whether it finished. When patience, if not
// zero, runs out, the errand is let loose. When ctx ends, it is cancelled.
func (s *errands) hold(ctx context.Context, e *errand, patience time.Duration) (finished bool) {
	var impatient <-chan time.Time
	if patience > 0 {
		impatient = time.After(patience)
	}
	select {
	case <-impatient:
		s.letLoose(e)
		return false
	case <-e.done:
	case <-ctx.Done():
		e.cancel()
	case <-s.run.Done():
	}
	s.forget(e)
	return e.finished()
}

// collect waits for the loose errands that match: for all of them, or else for
// one, or until ctx's deadline. It takes those that have finished, and names the
// rest. If ctx is cancelled it takes none, as nobody would hear of them.
func (s *errands) collect(ctx context.Context, match func(*errand) bool, all bool) (finished []*errand, going []string) {
	take := func() bool {
		var ready []*errand
		going = nil
		for _, e := range s.pending {
			switch {
			case !e.loose || !match(e):
			case e.finished():
				ready = append(ready, e)
			default:
				going = append(going, e.name)
			}
		}
		enough := len(going) == 0 || len(ready) > 0 && !all
		if errors.Is(ctx.Err(), context.Canceled) || ctx.Err() == nil && !enough {
			return false
		}
		s.pending = slices.DeleteFunc(s.pending, func(e *errand) bool { return slices.Contains(ready, e) })
		finished = ready
		return true
	}
	if s.until(ctx, take) != nil {
		s.change(func() { take() })
	}
	return finished, going
}

// find returns the pending errands that match.
func (s *errands) find(match func(*errand) bool) []*errand {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.pending), func(e *errand) bool { return !match(e) })
}

// Busy reports whether background work has an outcome to come, or to be told.
func (s *errands) Busy() bool { return len(s.find(func(e *errand) bool { return e.loose })) > 0 }

// News waits until some background work has finished, and returns its outcome.
// It returns "" if there is no such work, or if ctx ends first.
func (s *errands) News(ctx context.Context) string {
	finished, _ := s.collect(ctx, func(*errand) bool { return true }, false)
	return reports(finished)
}

func reports(finished []*errand) string {
	texts := make([]string, len(finished))
	for i, e := range finished {
		texts[i] = e.report()
	}
	return strings.Join(texts, "\n\n")
}
