// Package delegate is an MCP server through which an agent that runs outside
// Reins hands work to any harness. Each subagent is an ordinary session.
package delegate

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/hub"
)

// Options are what the person has settled, and the calling model cannot change.
type Options struct {
	// Dir is the workspace.
	Dir string
	// Settings hold the rights of every run, and the harness of a task that names none.
	Settings reins.Settings
	// Elicit puts requests to the client's person, if the client can ask. Wait
	// leaves them open for `reins answer` too. Otherwise they are denied.
	Elicit, Wait bool
	// Describe words a request for a person.
	Describe func(event.RequestOpened) string
	// Patience is how long a call waits for an answer; zero is no limit.
	Patience time.Duration
	// AtOnce limits the working subagents of all servers that share the folder Locks.
	AtOnce int
	Locks  string
	// Harnesses, unless empty, are the only ones listed.
	Harnesses []string
	// Cast returns the harness to use for the one that a task names, or refuses it.
	Cast func(ctx context.Context, name string) (string, error)
}

type server struct {
	Options
	rt  *reins.Runtime
	mcp *mcp.Server
	// open ends when the client has gone.
	open      context.Context
	following sync.WaitGroup

	mu     sync.Mutex
	agents map[string]*agent
	// untold are the jobs whose outcome the model has yet to hear.
	untold []*job
	// changed is closed and replaced whenever a job changes.
	changed chan struct{}
}

// Serve serves one client until it goes or ctx ends. Closing rt then cancels
// the runs that are left.
func Serve(ctx context.Context, rt *reins.Runtime, transport mcp.Transport, opts Options) error {
	s := &server{Options: opts, rt: rt, agents: map[string]*agent{}, changed: make(chan struct{})}
	defer s.following.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.open = ctx
	s.mcp = newMCPServer("Hand work to other coding agents, such as Claude Code, Codex or Gemini CLI, with agent_start.")
	for _, t := range s.tools() {
		hub.Publish(s.mcp, t)
	}
	return run(ctx, s.mcp, transport)
}

// ServeNothing serves no tools, to a client that was itself delegated to.
func ServeNothing(ctx context.Context, transport mcp.Transport) error {
	return run(ctx, newMCPServer(""), transport)
}

func run(ctx context.Context, server *mcp.Server, transport mcp.Transport) error {
	if err := server.Run(ctx, transport); err != nil {
		return fmt.Errorf("talking to the MCP client: %w; this command is for an agent to start, and takes one JSON-RPC message a line", err)
	}
	return nil
}

func newMCPServer(instructions string) *mcp.Server {
	// From this version on, a server can ask a person only by ending a call, and a
	// background subagent has none. Clients fall back to an earlier one.
	const noElicitation = "2026-07-28"
	return mcp.NewServer(&mcp.Implementation{Name: hub.Name, Version: "1"}, &mcp.ServerOptions{
		Instructions:              instructions,
		Capabilities:              &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
		SupportedProtocolVersions: slices.DeleteFunc(mcp.SupportedProtocolVersions(), func(v string) bool { return v >= noElicitation }),
	})
}

// change calls f under the lock, and wakes whoever waits.
func (s *server) change(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
	close(s.changed)
	s.changed = make(chan struct{})
}
