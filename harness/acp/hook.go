package acp

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/wire"
)

// Some agents skip their requests for permission where no setting can stop it,
// but post every call to a hook. This file is the other end of such a hook.

const (
	loopback = "127.0.0.1"
	// maxHookBody is the limit on a line from an agent, which holds the same call.
	maxHookBody = 128 << 20
)

// serveHook returns a secret URL on loopback, which lasts as long as the scope.
// A query that makes no sense is decided as the zero Q.
func serveHook[Q any](scope *driver.Scope, decide func(context.Context, Q) object) (url string, err error) {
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
		decision, _ := wire.Marshal(decide(r.Context(), query)) // it holds only strings
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(decision) // the agent may have stopped waiting
	})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}
	scope.Defer(func(context.Context) error { return server.Close() })
	go func() { _ = server.Serve(listener) }() // it ends with Close
	return "http://" + listener.Addr().String() + path, nil
}

// bypassProxy returns the variables that keep calls to loopback from a proxy.
func bypassProxy(h driver.Harness) []string {
	exempt := cmp.Or(h.Getenv("NO_PROXY"), h.Getenv("no_proxy"))
	if exempt != "*" {
		exempt = strings.TrimPrefix(exempt+","+loopback, ",")
	}
	return []string{"NO_PROXY=" + exempt, "no_proxy=" + exempt}
}

// authorize decides a call that a hook was told of. Outside a turn it is denied.
func (c *conn) authorize(ctx context.Context, a driver.Action) driver.Verdict {
	t := c.turn.Load()
	if t == nil || t.asking.Err() != nil || a.Name == "" {
		return driver.Verdict{Reason: "No running turn could decide this call."}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.asking, cancel)()
	return t.events.sink.Authorize(ctx, a)
}
