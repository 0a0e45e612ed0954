package acp

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/copilot"
	"github.com/reins/reins/internal/wire"
)

// A copilotQuery is what Copilot CLI posts before a call.
type copilotQuery struct {
	Tool  string   `json:"toolName"`
	Input wire.Raw `json:"toolArgs"`
}

// decide puts a call to the gate. It never answers "allow", which would override
// the user's own deny rules, so Copilot CLI may go on to ask over ACP.
func (c *copilotConn) decide(ctx context.Context, q copilotQuery) object {
	a := driver.Action{Tool: event.Tool{Name: q.Tool, Input: json.RawMessage(q.Input)}}
	if c.hub != nil && matchHubAfter(c.hub, c.hub.Name+"-", q.Tool).sure {
		return object{}
	}
	describeCopilotCall(&a)
	known := c.gate.claim(ctx, a.Tool)
	a.ID, a.Title = known.ID, known.Title
	if !c.readsOwn(a) {
		if verdict := c.turn.Load().screen(ctx, a, copilot.HookLimit-time.Minute); !verdict.Allow {
			return object{"permissionDecision": "deny", "permissionDecisionReason": verdict.Reason}
		}
	}
	c.gate.clear(a.ID)
	return object{}
}

// readsOwn reports whether a reads only the session's folder, or a file in which
// Copilot CLI has left long output for its model.
func (c *copilotConn) readsOwn(a driver.Action) bool {
	t := c.turn.Load()
	if t == nil || a.Kind != event.Read || len(a.Paths) != 1 {
		return false
	}
	return isCopilotOutput(a.Paths[0]) || readsWithin(copilot.SessionDir(c.cfg.Harness, t.session), a)
}

// isCopilotOutput takes only a plain path to a plain file, as a link could lead anywhere.
func isCopilotOutput(path string) bool {
	named, _ := filepath.Match("*-copilot-tool-output-*.txt", filepath.Base(path))
	info, err := os.Lstat(path)
	return named && filepath.IsAbs(path) && path == filepath.Clean(path) && err == nil && info.Mode().IsRegular()
}

// A copilotGate pairs the hook's queries, which have no ids, with the calls
// announced over ACP, so that nobody is asked twice about one.
type copilotGate struct {
	mu sync.Mutex
	// waiting are the calls that the hook has not asked about.
	waiting []event.Tool
	// arrived is closed when there is another.
	arrived chan struct{}
	cleared []string
}

// pairWait is how long a query waits for its call, which was sent before it.
const pairWait = 2 * time.Second

func (g *copilotGate) expect(call event.Tool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.waiting = append(g.waiting, call)
	if g.arrived != nil {
		close(g.arrived)
		g.arrived = nil
	}
}

// claim returns the call that the query is about, if it can be found.
func (g *copilotGate) claim(ctx context.Context, query event.Tool) event.Tool {
	ctx, cancel := context.WithTimeout(ctx, pairWait)
	defer cancel()
	for {
		call, arrived := g.take(query)
		if arrived == nil {
			return call
		}
		select {
		case <-arrived:
		case <-ctx.Done():
			return event.Tool{}
		}
	}
}

// take returns a call, or else a channel to wait on.
func (g *copilotGate) take(query event.Tool) (event.Tool, <-chan struct{}) {
	g.mu.Lock()
	defer g.mu.Unlock()
	i := slices.IndexFunc(g.waiting, func(call event.Tool) bool {
		return call.Name == query.Name && bytes.Equal(call.Input, query.Input)
	})
	if i < 0 { // another hook may have changed its input
		i = slices.IndexFunc(g.waiting, func(call event.Tool) bool { return call.Name == query.Name })
	}
	if i < 0 {
		i = slices.IndexFunc(g.waiting, func(call event.Tool) bool { return bytes.Equal(call.Input, query.Input) })
	}
	if i < 0 {
		if g.arrived == nil {
			g.arrived = make(chan struct{})
		}
		return event.Tool{}, g.arrived
	}
	call := g.waiting[i]
	g.waiting = slices.Delete(g.waiting, i, i+1)
	return call, nil
}

func (g *copilotGate) clear(id string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.cleared = append(g.cleared, id)
}

func (g *copilotGate) isCleared(id string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return id != "" && slices.Contains(g.cleared, id)
}

// end forgets a call, whose id a model may use again, and reports whether the
// hook never asked about it.
func (g *copilotGate) end(id string) (unseen bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	before := len(g.waiting)
	g.waiting = slices.DeleteFunc(g.waiting, func(call event.Tool) bool { return call.ID == id })
	g.cleared = slices.DeleteFunc(g.cleared, func(cleared string) bool { return cleared == id })
	return len(g.waiting) < before
}

func (g *copilotGate) reset() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.waiting, g.cleared = nil, nil
}

// A copilotSink allows what the hook has already had allowed.
type copilotSink struct {
	driver.Sink
	gate *copilotGate
}

func (s copilotSink) Authorize(ctx context.Context, a driver.Action) driver.Verdict {
	if s.gate.isCleared(a.ID) {
		return driver.Verdict{Allow: true}
	}
	return s.Sink.Authorize(ctx, a)
}
