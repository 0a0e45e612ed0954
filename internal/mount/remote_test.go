package mount

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/testbed"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func startRemote(t *testing.T, url string, sse bool) *Server {
	def := config.MCP{URL: url, SSE: sse, Headers: map[string]string{"x-key": "Bearer ${KEY}", "Accept": "text/plain"}}
	return startWith(t, "r", def, Options{Env: []string{"KEY=sk-header\n"}})
}

// A guest is an MCP server with a tool that counts its calls.
type guest struct {
	*mcp.Server
	calls atomic.Int32
}

func newGuest(t *testing.T) *guest {
	g := &guest{Server: mcp.NewServer(&mcp.Implementation{Name: "guest"}, &mcp.ServerOptions{PageSize: 1})}
	g.add("count", func(context.Context) string { return fmt.Sprint(g.calls.Add(1)) })
	t.Cleanup(g.forget)
	return g
}

func (g *guest) add(name string, answer func(context.Context) string) {
	mcp.AddTool(g.Server, &mcp.Tool{Name: name}, func(ctx context.Context, _ *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: answer(ctx)}}}, nil, nil
	})
}

func (g *guest) forget() {
	for session := range g.Sessions() {
		_ = session.Close()
	}
}

func (g *guest) handler(sse bool) http.Handler {
	server := func(*http.Request) *mcp.Server { return g.Server }
	if sse {
		return mcp.NewSSEHandler(server, nil)
	}
	return mcp.NewStreamableHTTPHandler(server, nil)
}

func TestRemote(t *testing.T) {
	for _, sse := range []bool{false, true} {
		t.Run(fmt.Sprint("sse=", sse), func(t *testing.T) {
			g := newGuest(t)
			handler := g.handler(sse)
			url := serve(t, func(w http.ResponseWriter, r *http.Request) {
				switch {
				case r.Header.Get("X-Key") != "Bearer sk-header":
					t.Errorf("%s came without the header", r.Method)
				case r.URL.Path == "/old":
					http.Redirect(w, r, "/new?"+r.URL.RawQuery, http.StatusTemporaryRedirect)
				default:
					handler.ServeHTTP(w, r)
				}
			})
			s := startRemote(t, url+"/old", sse)
			mustList(t, s)

			ctx, cancel := context.WithCancel(t.Context())
			withdrawn := make(chan struct{})
			g.add("wait", func(ctx context.Context) string {
				cancel()
				<-ctx.Done()
				close(withdrawn)
				return ""
			})
			testbed.Await(t, "the server", func() bool { return len(s.Listing().Tools) == 2 })
			_, err := call(ctx, s, "wait", `{}`)
			wantError(t, err, "canceled")
			<-withdrawn

			// The first call may come before or after the loss is noticed.
			g.forget()
			want := "2"
			if _, err := call(t.Context(), s, "count", ``); err != nil {
				wantError(t, err, "not repeated")
				want = "1"
			}
			if got := mustCall(t, s, "count", `{}`).Text; got != want {
				t.Errorf("the tool has run %s times, want %s", got, want)
			}
		})
	}
}

// Servers on the TypeScript SDK answer a lost session with 400 and an error of their own.
func TestSessionRefusedInTheServersWords(t *testing.T) {
	handler := newGuest(t).handler(false)
	var current, lost atomic.Value
	s := startRemote(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		session := r.Header.Get("Mcp-Session-Id")
		if current.Store(session); session == lost.Load() {
			http.Error(w, `{"jsonrpc":"2.0","id":1,"error":{"code":-32000,"message":"No valid session"}}`, http.StatusBadRequest)
			return
		}
		handler.ServeHTTP(w, r)
	}), false)
	mustList(t, s)
	lost.Store(current.Load())
	_, err := call(t.Context(), s, "count", `{}`)
	wantError(t, err, "No valid session", "connects again")
	if got := mustCall(t, s, "count", `{}`).Text; got != "1" {
		t.Errorf("the tool has run %s times, want 1", got)
	}
}

func TestSafetyNoRequestLeavesTheOrigin(t *testing.T) {
	other := serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("another origin got %s %v", r.Method, r.Header) })
	redirect := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other+"/?key=sk-theirs", http.StatusTemporaryRedirect)
	})
	endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "event: endpoint\ndata: %s\n\n", other)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	for _, s := range []*Server{startRemote(t, redirect, false), startRemote(t, redirect, true), startRemote(t, endpoint, true)} {
		wantError(t, listing(s).Err, other, "not followed")
	}
}

func TestSafetyRemoteErrors(t *testing.T) {
	for want, url := range map[string]string{
		"that it is running": serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
		"try sse =":          serve(t, http.NotFound),
		"check its url":      serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") }),
		"valid token": serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"%s and %s are wrong"}}`, r.Header.Get("X-Key"), r.FormValue("key"))
		}),
	} {
		for _, sse := range []bool{false, true} {
			wantError(t, listing(startRemote(t, url+"/mcp?key=sk-query", sse)).Err, url, want)
		}
	}
}

func TestSilentRemote(t *testing.T) {
	handler := newGuest(t).handler(false)
	hang := func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}
	silentStream := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			hang(w, r)
		} else {
			handler.ServeHTTP(w, r)
		}
	})
	for _, def := range []config.MCP{{URL: serve(t, hang)}, {URL: silentStream, SSE: true}} {
		wantError(t, listing(startWith(t, "r", def, Options{Start: 100 * time.Millisecond})).Err, "not ready within")
	}
	// The stream for notifications is optional, and a proxy may hold it back.
	mustCall(t, startRemote(t, silentStream, false), "count", `{}`)
}
