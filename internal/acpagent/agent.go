// Package acpagent serves a runtime to an editor, as an agent of the Agent Client Protocol.
//
// Like every face, it is a view of the log. What the editor is shown of a session
// comes from following its events, whoever submitted the run and whoever answered.
package acpagent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// farewell bounds the wait for the last replies, as the editor may have stopped reading.
const farewell = 10 * time.Second

// Options say what an editor's sessions begin with.
type Options struct {
	// Session holds the settings of a new session. Run is laid over every prompt.
	Session, Run reins.Settings
	// Harnesses are those on offer.
	Harnesses []string
	// Cast readies a harness for use, or chooses one if name is empty. It may leave
	// the choice to the runtime.
	Cast func(ctx context.Context, name string) (string, error)
	// Wait leaves requests open for an answer, and Ask puts them to the editor.
	Wait, Ask bool
	// Dir is a folder for what one process leaves to the next.
	Dir     string
	Version string
	Logger  *slog.Logger
}

// An agent is one connection to an editor.
type agent struct {
	Options
	rt      *reins.Runtime
	rpc     *wire.RPC
	catalog *catalog
	drafts  *drafts
	// alive ends once the sessions are closed, and with it the chores.
	alive  context.Context
	chores sync.WaitGroup

	mu sync.Mutex
	// client is nil until initialize.
	client   *clientCapabilities
	calls    map[*call]bool
	sessions map[string]*session
	// ending is set once no more calls are taken.
	ending bool
	// firstHarness is the runtime's choice for a new session, which is slow to make.
	firstHarness string
	// loggedOut is the harness that last failed for want of a login.
	loggedOut string
}

// Serve speaks ACP until in ends, out breaks or ctx ends. Then it cancels the
// editor's runs. The caller closes in, if it needs the reading to stop.
func Serve(ctx context.Context, rt *reins.Runtime, in io.Reader, out io.Writer, opts Options) error {
	alive, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	ctx, hangUp := context.WithCancelCause(ctx)
	defer hangUp(nil)

	a := &agent{Options: opts, rt: rt, alive: alive, calls: map[*call]bool{}, sessions: map[string]*session{}}
	a.catalog, a.drafts = newCatalog(a), newDrafts(rt, opts.Dir)
	a.rpc = wire.NewRPC(stdio{in, out, hangUp}, a.receive)
	a.rpc.Withdraw = func(id wire.Raw) { a.notify("$/cancel_request", object{"requestId": id}) }
	a.chores.Go(func() { a.report("removing unused sessions", a.drafts.sweep(alive)) })
	go func() {
		a.rpc.Serve(nil, a.dispatch)
		hangUp(a.inputError())
	}()
	<-ctx.Done()

	closed := make(chan struct{})
	go func() {
		defer close(closed)
		a.closeAll()
		end()
		a.chores.Wait()
	}()
	select {
	case <-closed:
	case <-time.After(farewell):
	}
	if err := context.Cause(ctx); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// inputError says why the input ended.
func (a *agent) inputError() error {
	if e, ok := errors.AsType[*driver.Error](a.rpc.Err()); !ok || e.Code != event.CodeTooLarge {
		return io.EOF
	}
	err := fmt.Errorf("a message is over the limit of %d MiB; put large files in the workspace and name them", wire.MaxLine>>20)
	a.refuse(noID, refusal(codeInvalidRequest, "%v", err))
	return err
}

// closeAll lets the calls that were made finish, but for prompts, which it cancels.
func (a *agent) closeAll() {
	a.mu.Lock()
	a.ending = true
	a.mu.Unlock()
	a.cancelCalls(func(c *call) bool { return c.method == methodPrompt })
	a.awaitCalls(func(*call) bool { return true })
	for _, s := range a.openSessions() {
		a.report("closing a session", a.close(a.alive, s))
	}
}

func (a *agent) openSessions() []*session {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Collect(maps.Values(a.sessions))
}

// report logs an error that no reply can carry.
func (a *agent) report(doing string, err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		a.Logger.Warn(doing, "error", err)
	}
}

func (a *agent) notify(method string, params any) {
	a.report("sending "+method, a.rpc.Notify(method, params))
}

// update tells the editor of a change to a session.
func (a *agent) update(sessionID, kind string, fields object) {
	fields["sessionUpdate"] = kind
	a.notify("session/update", object{"sessionId": sessionID, "update": fields})
}

// stdio is the editor, as the process at the other end of a [wire.RPC].
type stdio struct {
	io.Reader
	out    io.Writer
	hangUp context.CancelCauseFunc
}

// Write ends the connection if it fails, so that no sender has to.
func (s stdio) Write(line []byte) (int, error) {
	if _, err := s.out.Write(line); err != nil {
		s.hangUp(err)
	}
	return len(line), nil
}

func (stdio) Close() error   { return nil }
func (stdio) Wait() error    { return nil }
func (stdio) Kill()          {}
func (stdio) Stderr() string { return "" }
