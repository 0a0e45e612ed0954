package opencode

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/reins/reins/event"
)

// A pendingCall is what the gate and the ledger tell each other of a tool call.
type pendingCall struct {
	// shown is closed once all that came before the call has been reported.
	shown chan struct{}
	show  func()
	diff  string
}

func (l *ledger) enterCall(p part, at *progress) {
	if p.State.Status == "pending" {
		return
	}
	pending := l.pending(p.Call)
	defer pending.show()
	at.done = p.State.Status != "running"
	if l.isHubs(p.Tool) {
		return
	}
	if !at.started {
		at.started = true
		l.Emit(event.ToolStarted(describe(p.Call, p.Tool, p.State.Input, l.dir).Tool))
	}
	// Once it is long, the output so far is cut at its start, and cannot be followed.
	if more, follows := strings.CutPrefix(p.State.details().Output, at.sent.String()); follows && more != "" && !at.done {
		at.sent.WriteString(more)
		l.Emit(event.ToolDelta{ID: p.Call, Output: more})
	}
	if at.done {
		for _, f := range p.artifacts() {
			l.Artifact(p.Call, f)
		}
		l.Emit(p.outcome(l.dir, pending.diff))
		if plan, ok := p.plan(); ok && p.Session == l.session {
			l.Emit(plan)
		}
	}
}

func (l *ledger) pending(call string) *pendingCall {
	if l.calls[call] == nil {
		shown := make(chan struct{})
		l.calls[call] = &pendingCall{shown: shown, show: sync.OnceFunc(func() { close(shown) })}
	}
	return l.calls[call]
}

// awaitCall keeps a request from cutting into the text that leads up to it, as
// the plugin is often ahead of the stream.
func (l *ledger) awaitCall(ctx context.Context, call string) {
	const limit = time.Second
	l.mu.Lock()
	pending := l.pending(call)
	l.mu.Unlock()
	select {
	case <-pending.shown:
	case <-ctx.Done():
	case <-time.After(limit):
	}
}

// keepDiff notes what an edit will change, which a write does not tell afterwards.
func (l *ledger) keepDiff(call, diff string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pending(call).diff = diff
}
