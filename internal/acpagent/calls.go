package acpagent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

const (
	methodInitialize = "initialize"
	methodPrompt     = "session/prompt"
)

// noID is that of the reply to a message whose own cannot be read.
var noID = wire.Raw("null")

// A call is a request of the editor's that has had no reply.
type call struct {
	id, method, session string
	cancel              context.CancelFunc
	replied             chan struct{}
}

type handler func(context.Context, wire.Raw) (any, error)

// A sequel is a result with something to do once the editor has been sent it.
type sequel struct {
	result any
	then   func()
}

func (a *agent) handler(method string) handler {
	return map[string]handler{
		methodInitialize:            taking(a.initialize),
		"authenticate":              taking(a.authenticate),
		"session/new":               taking(a.newSession),
		"session/load":              taking(a.loadSession),
		"session/resume":            taking(a.resumeSession),
		"session/fork":              taking(a.forkSession),
		"session/list":              taking(a.listSessions),
		"session/close":             taking(a.closeSession),
		"session/delete":            taking(a.deleteSession),
		"session/set_config_option": taking(a.setOption),
		"session/set_mode":          taking(a.setMode),
		methodPrompt:                taking(a.prompt),
	}[method]
}

// taking makes a handler of a function that takes decoded parameters.
func taking[P any](handle func(context.Context, P) (any, error)) handler {
	return func(ctx context.Context, raw wire.Raw) (any, error) {
		var params P
		if raw == nil {
			return handle(ctx, params)
		}
		if bad, ok := errors.AsType[*json.SemanticError](wire.Unmarshal(raw, &params)); ok {
			return nil, invalid("params%s does not fit the protocol's schema; check its type and encoding", bad.JSONPointer)
		}
		return handle(ctx, params)
	}
}

func (a *agent) dispatch(line []byte) error {
	line = bytes.TrimPrefix(line, []byte("\ufeff")) // with which .NET begins a stream
	switch err := a.rpc.Dispatch(line); {
	case err == nil:
	case wire.Valid(line):
		a.refuse(noID, refusal(codeInvalidRequest, "not a JSON-RPC message; send one object a line, and no batches"))
	case strings.TrimSpace(string(line)) != "":
		a.refuse(noID, refusal(codeParse, "not JSON; send one JSON-RPC message a line"))
	}
	return nil
}

// receive runs on the goroutine that reads, so a cancel finds every call sent before it.
func (a *agent) receive(m wire.Message) {
	var about struct {
		Session string   `json:"sessionId"`
		Request wire.Raw `json:"requestId"`
	}
	_ = wire.Unmarshal(m.Params, &about) // a handler says what is wrong with them
	switch {
	case m.ID != nil && !strings.ContainsRune(`"0n`, rune(m.ID.Kind())):
		a.refuse(noID, refusal(codeInvalidRequest, "a request's id must be a string or a number"))
	case m.ID != nil:
		a.begin(m, about.Session)
	case m.Method == "session/cancel":
		a.cancelCalls(promptsOf(about.Session))
	case m.Method == "$/cancel_request":
		a.cancelCalls(func(c *call) bool { return c.id == string(about.Request) })
	}
}

func (a *agent) begin(m wire.Message, session string) {
	a.mu.Lock()
	ending, initialized := a.ending, a.client != nil
	ctx, cancel := context.WithCancel(a.alive)
	c := &call{string(m.ID), m.Method, session, cancel, make(chan struct{})}
	a.calls[c] = true
	a.mu.Unlock()

	serve := func() {
		defer a.finish(c)
		switch handle := a.handler(m.Method); {
		case handle == nil:
			a.refuse(m.ID, refusal(wire.MethodNotFound, "Reins has no method %q", m.Method))
		case ending:
			a.refuse(m.ID, context.Canceled)
		case !initialized && m.Method != methodInitialize:
			a.refuse(m.ID, refusal(codeInvalidRequest, "send initialize before %s", m.Method))
		default:
			result, err := handle(ctx, m.Params)
			a.reply(m.ID, result, err)
		}
	}
	if m.Method == methodInitialize { // a script need not wait for its reply
		serve()
	} else {
		go serve()
	}
}

func (a *agent) finish(c *call) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.calls, c)
	c.cancel()
	close(c.replied)
}

func promptsOf(session string) func(*call) bool {
	return func(c *call) bool { return c.method == methodPrompt && c.session == session }
}

func (a *agent) findCalls(match func(*call) bool) map[*call]bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	found := maps.Clone(a.calls)
	maps.DeleteFunc(found, func(c *call, _ bool) bool { return !match(c) })
	return found
}

func (a *agent) cancelCalls(match func(*call) bool) {
	for c := range a.findCalls(match) {
		c.cancel()
	}
}

func (a *agent) awaitCalls(match func(*call) bool) {
	for c := range a.findCalls(match) {
		<-c.replied
	}
}

func (a *agent) reply(id wire.Raw, result any, err error) {
	if err != nil {
		a.refuse(id, err)
		return
	}
	if s, ok := result.(sequel); ok {
		result = s.result
		defer s.then()
	}
	a.report("sending a reply", a.rpc.Reply(id, result))
}

func (a *agent) refuse(id wire.Raw, err error) {
	a.report("sending an error", a.rpc.Send(wire.Message{Version: "2.0", ID: id, Error: rpcError(err)}))
}

func refusal(code int, format string, args ...any) error {
	return &wire.RPCError{Code: code, Message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error { return refusal(codeInvalidParams, format, args...) }

// rpcError gives an error the code by which an editor tells what to do.
func rpcError(err error) *wire.RPCError {
	if ours, ok := errors.AsType[*wire.RPCError](err); ok {
		return ours
	}
	e := &wire.RPCError{Code: codeInternal, Message: err.Error()}
	switch failure, failed := errors.AsType[*reins.Error](err); {
	case failed:
		e.Data, _ = wire.Marshal(object{"code": failure.Code}) // a string always encodes
		if failure.Code == event.CodeNeedsLogin {
			e.Code = codeAuthRequired
		}
	case errors.Is(err, reins.ErrNotFound):
		e.Code = codeNotFound
	case errors.Is(err, reins.ErrInvalid), errors.Is(err, reins.ErrBusy):
		e.Code = codeInvalidParams
	case errors.Is(err, context.Canceled):
		e.Code, e.Message = codeCancelled, "the request was cancelled"
	}
	return e
}
