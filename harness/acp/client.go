package acp

import (
	"context"
	"errors"
	"io/fs"

	"github.com/reins/reins/internal/wire"
)

// clientMethods serves ACP's files and terminals. A profile opts in by taking
// them as its methods, and by offering "fs" and "terminal".
func clientMethods() map[string]func(*conn, wire.Message) {
	return map[string]func(*conn, wire.Message){
		"fs/read_text_file":      effect(readTextFile),
		"fs/write_text_file":     effect(writeTextFile),
		"terminal/create":        effect(createTerminal),
		"terminal/output":        onTerminal((*terminal).report),
		"terminal/wait_for_exit": onTerminal((*terminal).wait),
		"terminal/kill":          onTerminal((*terminal).kill),
		"terminal/release":       releaseTerminal,
	}
}

const codeInvalidParams, codeFailed = -32602, -32603

// effect serves a request that needs the gate, and so a turn.
func effect[P any](do func(context.Context, *conn, *turn, P) (object, error)) func(*conn, wire.Message) {
	return func(c *conn, m wire.Message) {
		var params P
		t, rpc := c.turn.Load(), c.rpc
		switch err := wire.Unmarshal(m.Params, &params); {
		case m.ID == nil:
		case err != nil:
			go respond(rpc, m.ID, nil, &wire.RPCError{Code: codeInvalidParams, Message: err.Error()})
		case t.over():
			go respond(rpc, m.ID, nil, &wire.RPCError{Code: codeFailed, Message: betweenTurns})
		default:
			c.await(t, m.ID, func(ctx context.Context) {
				result, err := do(ctx, c, t, params)
				respond(rpc, m.ID, result, err)
			})
		}
	}
}

// respond drops its own error, since Prompt reports an agent that is gone.
func respond(rpc *wire.RPC, request wire.Raw, result object, err error) {
	coded, hasCode := errors.AsType[*wire.RPCError](err)
	switch {
	case err == nil:
		_ = rpc.Reply(request, result)
	case hasCode:
		_ = rpc.Refuse(request, coded.Code, coded.Message)
	case errors.Is(err, fs.ErrNotExist):
		_ = rpc.Refuse(request, codeNotFound, err.Error())
	default:
		_ = rpc.Refuse(request, codeFailed, err.Error())
	}
}
