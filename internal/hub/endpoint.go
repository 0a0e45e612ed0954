package hub

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins/tool"
)

const (
	maxRequest = 32 << 20
	// sessionless is the first version of MCP in which each request stands alone.
	sessionless = "2026-07-28"
	// ticketHeader leads from a call to its HTTP request, of which the SDK passes on no more.
	ticketHeader = "Reins-Ticket"
)

var errNoRun = errors.New("the turn has ended")

// An Endpoint is the hub as one running harness sees it.
type Endpoint struct {
	desk     atomic.Pointer[Desk]
	revoke   func()
	reached  atomic.Bool
	reserved []string
	// requests has the context of each HTTP request in progress, by ticket.
	requests sync.Map

	// The rest is built at the first request, which many harnesses never send.
	build               sync.Once
	server              *mcp.Server
	stateful, stateless http.Handler
}

func newEndpoint(reserved []string, revoke func()) *Endpoint {
	return &Endpoint{reserved: reserved, revoke: revoke}
}

// listedAs returns the name by which the harness knows a core tool.
func (e *Endpoint) listedAs(name string) string {
	if slices.Contains(e.reserved, name) {
		return "hub_" + name
	}
	return name
}

func (e *Endpoint) listedNames() (names []string) {
	for _, name := range coreNames() {
		names = append(names, e.listedAs(name))
	}
	return names
}

// Staff has d take the calls from now on.
func (e *Endpoint) Staff(d *Desk) { e.desk.Store(d) }

// Reached reports whether the harness has ever sent a request.
func (e *Endpoint) Reached() bool { return e.reached.Load() }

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
	e.reached.Store(true)
	e.build.Do(e.buildServer)
	switch {
	case e.server == nil:
		http.Error(w, "the session has been closed", http.StatusUnauthorized)
	case r.Header.Get("Mcp-Protocol-Version") >= sessionless:
		e.stateless.ServeHTTP(w, r)
	default:
		ticket := rand.Text()
		r.Header.Set(ticketHeader, ticket)
		e.requests.Store(ticket, r.Context())
		defer e.requests.Delete(ticket)
		e.stateful.ServeHTTP(w, r)
	}
}

// tieToRequest cancels a call whose HTTP request has gone, as no answer could
// reach the model. In a session, the SDK waits to be told, and not every client tells.
func (e *Endpoint) tieToRequest(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		call, ok := req.(*mcp.CallToolRequest)
		if !ok || call.Extra == nil {
			return next(ctx, method, req)
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		held, _ := e.requests.Load(call.Extra.Header.Get(ticketHeader))
		if request, ok := held.(context.Context); ok {
			defer context.AfterFunc(request, cancel)()
		}
		return next(ctx, method, req)
	}
}

func (e *Endpoint) buildServer() {
	e.server = NewMCPServer("")
	e.server.AddReceivingMiddleware(e.tieToRequest)
	for _, t := range core() {
		listed := t
		listed.Name = e.listedAs(t.Name)
		listed.Handler = func(ctx context.Context, c tool.Call) (tool.Result, error) {
			d := e.desk.Load()
			if d == nil {
				return tool.Result{}, errNoRun
			}
			return d.serve(ctx, t.Name, c.Args)
		}
		Publish(e.server, listed)
	}
	server := func(*http.Request) *mcp.Server { return e.server }
	e.stateful = mcp.NewStreamableHTTPHandler(server, &mcp.StreamableHTTPOptions{MaxRequestBodyBytes: maxRequest})
	e.stateless = mcp.NewStreamableHTTPHandler(server, &mcp.StreamableHTTPOptions{
		MaxRequestBodyBytes: maxRequest, Stateless: true, PropagateRequestCancellation: true,
	})
}
