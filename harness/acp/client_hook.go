package acp

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// hookLimit is the longest that an agent waits for a hook. It then lets the call
// go ahead, so we answer well before.
const hookLimit, hookPatience = 10 * time.Minute, 9 * time.Minute

// screen decides a call that the agent's hook has stopped. own is the folder of
// the native session, where the agent leaves long output for its model to read.
func (t *turn) screen(ctx context.Context, a driver.Action, isHubs bool, own string) driver.Verdict {
	ctx, cancel := context.WithTimeout(ctx, hookPatience)
	defer cancel()
	verdict := driver.Verdict{Allow: true}
	if !isHubs && !readsWithin(own, t.events.pin(a)) {
		verdict = t.events.authorize(ctx, a)
	}
	if !verdict.Allow && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		verdict.Reason = "Nobody has answered the request for approval yet. Make the same call again to keep waiting."
	}
	t.events.approvals.note(hookedCall{a, verdict.Allow})
	return verdict
}

func readsWithin(dir string, a driver.Action) bool {
	if dir == "" || a.Kind != event.Read || len(a.Paths) == 0 {
		return false
	}
	dir = realPath("", dir)
	return !slices.ContainsFunc(a.Paths, func(path string) bool { return !within(dir, path) })
}

func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// isHubTool reports whether name is that of one of the hub's tools, where an MCP
// tool is called prefix, server, "__", tool.
func (m *mapper) isHubTool(prefix, name string) bool {
	return m.hub != nil && hubToolAfter(m.hub, prefix+m.hub.Name+"__", name) != ""
}
