package opencode

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// folders tracks the workspaces that a server has loaded, each with plugins and
// MCP servers of its own.
type folders struct {
	// mu keeps a session from entering one that is being unloaded.
	mu    sync.Mutex
	users map[string]int
	// gated holds those in which the plugin has said hello.
	gated sync.Map
	// unloading has a [context.CancelFunc] for each that the server has yet to unload.
	unloading sync.Map
}

// paths are a workspace's, as the server has them.
type paths struct {
	Directory string `json:"directory"`
	Worktree  string `json:"worktree"`
	State     string `json:"state"`
}

func (s *server) enter(dir string) {
	s.folders.mu.Lock()
	defer s.folders.mu.Unlock()
	if s.folders.users == nil {
		s.folders.users = map[string]int{}
	}
	s.folders.users[dir]++
}

// load fails unless the gate is in place: OpenCode would carry on without it.
func (s *server) load(ctx context.Context, dir string) (p paths, err error) {
	if err := s.call(ctx, dir, "GET /path", nil, &p); err != nil {
		if _, refused := errors.AsType[*refusal](err); refused {
			err = &driver.Error{Err: fmt.Errorf("cannot load the workspace: %w", err), Fix: mendConfig}
		}
		return p, err
	}
	if _, gated := s.folders.gated.Load(p.Directory); !gated {
		s.retired.Store(true)
		return p, &driver.Error{
			Code: event.CodeUnsupported,
			Err:  errors.New("did not load the plugin through which Reins decides its tool calls"),
			Fix:  "Look for the cause in OpenCode's log, or install the tested version with `reins install opencode`.",
		}
	}
	return p, nil
}

// leave has a workspace unloaded after its last session, and does not wait for that.
func (s *server) leave(dir string) {
	s.folders.mu.Lock()
	if s.folders.users[dir]--; s.folders.users[dir] > 0 {
		s.folders.mu.Unlock()
		return
	}
	delete(s.folders.users, dir)
	go func() {
		defer s.folders.mu.Unlock()
		const limit = 10 * time.Second
		ctx, unloaded := context.WithTimeout(s.life, limit)
		defer unloaded()
		s.folders.unloading.Store(dir, unloaded)
		defer s.folders.unloading.Delete(dir)
		if s.call(ctx, dir, "POST /instance/dispose", nil, nil) == nil {
			<-ctx.Done() // it answers first, and unloads afterwards
		}
	}()
}

func (s *server) unloaded(dir string) {
	if done, ok := s.folders.unloading.Load(dir); ok {
		done.(context.CancelFunc)()
	}
}
