package acp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/wire"
)

const (
	// maxOutput is how much of its latest output a terminal keeps, in bytes.
	maxOutput = 4 << 20
	// killGrace is how long a command has to end by itself when it is killed.
	killGrace = 2 * time.Second
)

// A terminal is a command that we run for the agent.
type terminal struct {
	scope *driver.Scope
	limit int
	// done is closed once status is set and the output is whole.
	done   chan struct{}
	status int

	mu      sync.Mutex
	output  []byte
	written int64
}

// terminals maps ids to terminals.
type terminals struct{ sync.Map }

func (ts *terminals) find(id string) *terminal {
	value, _ := ts.Load(id)
	term, _ := value.(*terminal)
	return term
}

func createTerminal(ctx context.Context, c *conn, t *turn, r terminalRequest) (object, error) {
	if r.Command == "" || r.Dir != "" && !filepath.IsAbs(r.Dir) {
		return nil, &wire.RPCError{Code: codeInvalidParams, Message: "A terminal needs a command, and a cwd that is absolute."}
	}
	run, action := r.plan(c.cfg.Harness, t.events.workspace)
	if err := t.events.permit(ctx, action); err != nil {
		return nil, err
	}

	term := &terminal{scope: &driver.Scope{}, limit: maxOutput, done: make(chan struct{})}
	if r.Limit != nil {
		term.limit = min(max(*r.Limit, 0), maxOutput)
	}
	run.Scope = term.scope
	c.cfg.Scope.Defer(term.scope.Close)
	process, err := c.cfg.Harness.Start(ctx, run)
	if err != nil {
		return nil, err
	}
	// It may outlast its turn as a background task, but not a turn that is interrupted.
	forget := context.AfterFunc(t.asking, func() {
		if t.events.interrupted.Load() {
			term.kill()
		}
	})
	go func() {
		defer forget()
		term.follow(process)
	}()

	id := rand.Text()
	c.terminals.Store(id, term)
	t.events.terminals.Store(id, term)
	return object{"terminalId": id}, nil
}

func (t *terminal) follow(p driver.Process) {
	defer close(t.done)
	_ = p.Close()        // it gets no input
	_, _ = io.Copy(t, p) // Wait says how it ended
	if exit, ok := errors.AsType[*driver.ExitError](p.Wait()); ok {
		t.status = exit.Status
	}
	t.stop()
}

func (t *terminal) stop() {
	ctx, cancel := context.WithTimeout(context.Background(), killGrace)
	defer cancel()
	_ = t.scope.Close(ctx) // it fails only to close pipes
}

// Write keeps the end of the output.
func (t *terminal) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.output, t.written = append(t.output, p...), t.written+int64(len(p))
	if len(t.output) > 2*t.limit {
		t.output = append(t.output[:0], t.output[len(t.output)-t.limit:]...)
	}
	return len(p), nil
}

// snapshot returns whole characters, and the status once the command has ended.
func (t *terminal) snapshot() (output string, truncated bool, status *int) {
	select {
	case <-t.done:
		status = &t.status
	default:
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	tail := t.output[max(0, len(t.output)-t.limit):]
	truncated = t.written > int64(len(tail))
	for truncated && len(tail) > 0 && !utf8.RuneStart(tail[0]) {
		tail = tail[1:]
	}
	for cut := max(0, len(tail)-utf8.UTFMax+1); status == nil && cut < len(tail); cut++ {
		if !utf8.FullRune(tail[cut:]) { // the rest is yet to come
			tail = tail[:cut]
		}
	}
	return strings.ToValidUTF8(string(tail), "\uFFFD"), truncated, status
}

func (t *terminal) report() object {
	output, truncated, status := t.snapshot()
	result := object{"output": output, "truncated": truncated}
	if status != nil {
		result["exitStatus"] = object{"exitCode": *status}
	}
	return result
}

func (t *terminal) wait() object {
	<-t.done
	return object{"exitCode": t.status}
}

func (t *terminal) kill() object {
	t.stop()
	<-t.done
	return object{}
}

type terminalRef struct {
	ID string `json:"terminalId"`
}

// onTerminal serves a request about a terminal, in a turn or not.
func onTerminal(do func(*terminal) object) func(*conn, wire.Message) {
	return func(c *conn, m wire.Message) {
		var ref terminalRef
		_ = wire.Unmarshal(m.Params, &ref) // it then names no terminal
		switch term, rpc := c.terminals.find(ref.ID), c.rpc; {
		case m.ID == nil:
		case term == nil:
			go respond(rpc, m.ID, nil, &wire.RPCError{Code: codeNotFound, Message: fmt.Sprintf("There is no terminal %q.", ref.ID)})
		default:
			go func() { respond(rpc, m.ID, do(term), nil) }()
		}
	}
}

func releaseTerminal(c *conn, m wire.Message) {
	onTerminal((*terminal).kill)(c, m)
	var ref terminalRef
	if wire.Unmarshal(m.Params, &ref) == nil {
		c.terminals.Delete(ref.ID)
	}
}

// readTerminal returns the output of a terminal that the call shows, which its
// turn still has after the release.
func (c *call) readTerminal(id string) string {
	term := c.turn.terminals.find(id)
	if term == nil {
		return ""
	}
	output, _, status := term.snapshot()
	if c.ExitCode = status; c.ended() {
		c.turn.terminals.Delete(id)
	}
	return output
}
