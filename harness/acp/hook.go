package acp

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// Some agents skip their requests for permission where no setting can stop it,
// but put every call to a hook. This file is the other end of such a hook.

const (
	loopback = "127.0.0.1"
	// maxHookBody is the limit on a line from an agent, which holds the same call.
	maxHookBody = 128 << 20
	// hookLimit is the longest that Grok Build and Kimi Code wait for a hook. They
	// then let the call go ahead, so we answer well before.
	hookLimit, hookPatience = 10 * time.Minute, 9 * time.Minute
)

// A hookQuery is a call as Kimi Code and Qwen Code tell their hooks of it.
type hookQuery struct {
	ID    string   `json:"tool_call_id"`
	Tool  string   `json:"tool_name"`
	Input wire.Raw `json:"tool_input"`
}

func (q hookQuery) action() driver.Action {
	return driver.Action{Tool: event.Tool{ID: q.ID, Name: q.Tool, Input: json.RawMessage(q.Input)}}
}

// serveHook returns a secret URL on loopback, which lasts as long as the scope.
// A query that makes no sense is decided as the zero Q.
func serveHook[Q, A any](scope *driver.Scope, decide func(context.Context, Q) A) (url string, err error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", loopback+":0")
	if err != nil {
		return "", err
	}
	path, mux := "/"+rand.Text(), http.NewServeMux()
	mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
		var query Q
		if body, err := io.ReadAll(io.LimitReader(r.Body, maxHookBody)); err != nil || wire.Unmarshal(body, &query) != nil {
			query = *new(Q)
		}
		decision, _ := wire.Marshal(decide(r.Context(), query)) // it holds only plain values
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(decision) // the agent may have stopped waiting
	})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}
	scope.Defer(func(context.Context) error { return server.Close() })
	go func() { _ = server.Serve(listener) }() // it ends with Close
	return "http://" + listener.Addr().String() + path, nil
}

// screen decides a call that a hook has stopped. It denies one that has no name,
// comes outside a turn, or is still unanswered when patience runs out.
func (t *turn) screen(ctx context.Context, a driver.Action, patience time.Duration) driver.Verdict {
	switch {
	case t.over():
		return driver.Verdict{Reason: betweenTurns}
	case a.Name == "":
		return driver.Verdict{Reason: "Reins cannot read this call."}
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	defer context.AfterFunc(t.asking, cancel)()
	verdict := t.events.authorize(ctx, a)
	if !verdict.Allow && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		verdict.Reason = "Nobody has answered the request for approval yet. Make the same call again to keep waiting."
	}
	return verdict
}

// screenOnce is screen for an agent that may go on to ask about the same call. own
// is the folder where it leaves long output for its model to read.
func (t *turn) screenOnce(ctx context.Context, a driver.Action, isHubs bool, own string) driver.Verdict {
	verdict := driver.Verdict{Allow: true}
	if !isHubs && !readsWithin(own, a) {
		verdict = t.screen(ctx, a, hookPatience)
	}
	t.events.approvals.note(hookedCall{a, verdict.Allow})
	return verdict
}
