package driver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// A Scope owns resources and releases them in reverse order. The zero value is
// ready, and it is safe for concurrent use.
type Scope struct {
	mu       sync.Mutex
	releases []func(context.Context) error
	closed   bool
}

// Defer adds a resource. Once its context is done, release must stop being
// polite and finish at once. On a closed scope it runs now, in that manner.
func (s *Scope) Defer(release func(context.Context) error) {
	s.mu.Lock()
	closed := s.closed
	if !closed {
		s.releases = append(s.releases, release)
	}
	s.mu.Unlock()
	if closed {
		ctx, cancel := context.WithCancel(context.Background())
		cancel()
		_ = release(ctx) // whoever closed the scope has left
	}
}

// Close releases every resource, whether or not an earlier release fails.
func (s *Scope) Close(ctx context.Context) error {
	s.mu.Lock()
	releases := s.releases
	s.releases, s.closed = nil, true
	s.mu.Unlock()

	var errs []error
	for _, release := range slices.Backward(releases) {
		errs = append(errs, release(ctx))
	}
	return errors.Join(errs...)
}

// A Step acquires what one feature needs.
type Step struct {
	Feature Feature
	// Needs are the features whose steps, if there are any, must run first.
	Needs   []Feature
	Prepare func(context.Context, *Scope) error
}

// Prepare runs each step after those that it needs, and otherwise in the order
// given. It stops at the first error; what was acquired stays in the scope.
func (s *Scope) Prepare(ctx context.Context, steps ...Step) error {
	waiting := slices.Clone(steps)
	ready := func(step Step) bool {
		return !slices.ContainsFunc(waiting, func(other Step) bool {
			return other.Feature != step.Feature && slices.Contains(step.Needs, other.Feature)
		})
	}
	for len(waiting) > 0 {
		next := slices.IndexFunc(waiting, ready)
		if next < 0 {
			return fmt.Errorf("driver: %s waits on features that need each other", waiting[0].Feature)
		}
		if err := waiting[next].Prepare(ctx, s); err != nil {
			return err
		}
		waiting = slices.Delete(waiting, next, next+1)
	}
	return nil
}
