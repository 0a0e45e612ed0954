package reins

import (
	"testing"
	"time"

	"github.com/reins/reins/internal/testbed"
)

// StartKeeping returns once Keep has taken effect. The channel closes when Keep returns.
func (s *Session) StartKeeping(t *testing.T, idle time.Duration) <-chan struct{} {
	t.Helper()
	returned := make(chan struct{})
	go func() {
		defer close(returned)
		_ = s.Keep(t.Context(), idle)
	}()
	testbed.Await(t, "the keeper", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.owner.keep.Load() != 0
	})
	return returned
}

// Held counts the sessions that the runtime keeps anything of.
func (rt *Runtime) Held() int {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	return len(rt.sessions)
}
