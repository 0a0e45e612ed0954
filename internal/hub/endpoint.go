package hub

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins/tool"
)

const (
	maxRequest = 32 << 20
	// sessionless is the first version of MCP in which each request stands alone.
	sessionless = "2026-07-28"
)

var errNoRun = errors.New("the turn has ended")

// An Endpoint is the hub as one running harness sees it.
type Endpoint struct {
	desk   atomic.Pointer[Desk]
	revoke func()

	// The rest is built at the first request, which many harnesses never send.
	build               sync.Once
	server              *mcp.Server
	stateful, stateless http.Handler
}

func newEndpoint(revoke func()) *Endpoint { return &Endpoint{revoke: revoke} }

// Staff has d take the calls from now on.
func (e *Endpoint) Staff(d *Desk) { e.desk.Store(d) }

// Close makes the endpoint's token worthless, and ends its MCP sessions.
func (e *Endpoint) Close(context.Context) error {
	e.revoke()
	if e.build.Do(func() {}); e.server != nil {
		for session := range e.server.Sessions() {
			_ = session.Close() // its client is gone already
		}
	}
	return nil
}

func (e *Endpoint) serveHTTP(w http.ResponseWriter, r *http.Request) {
	e.build.Do(e.buildServer)
	switch {
	case e.server == nil:
		http.Error(w, "the session has been closed", http.StatusUnauthorized)
	case r.Header.Get("Mcp-Protocol-Version") >= sessionless:
		e.stateless.ServeHTTP(w, r)
	default:
		e.stateful.ServeHTTP(w, r)
	}
}

func (e *Endpoint) buildServer() {
	e.server = NewMCPServer("")
	for _, t := range core() {
		t.Handler = func(ctx context.Context, c tool.Call) (tool.Result, error) {
			d := e.desk.Load()
			if d == nil {
				return tool.Result{}, errNoRun
			}
			return d.serve(ctx, t.Name, c.Args)
		}
		Publish(e.server, t)
	}
	server := func(*http.Request) *mcp.Server { return e.server }
	e.stateful = mcp.NewStreamableHTTPHandler(server, &mcp.StreamableHTTPOptions{MaxRequestBodyBytes: maxRequest})
	e.stateless = mcp.NewStreamableHTTPHandler(server, &mcp.StreamableHTTPOptions{
		MaxRequestBodyBytes: maxRequest, Stateless: true, PropagateRequestCancellation: true,
	})
}
