package mount

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/wire"
)

// A remote is a link to a server at a URL, and the HTTP transport under it.
type remote struct {
	def  config.MCP
	url  *url.URL
	base *http.Transport
	wire mcp.Connection
	// life bounds every request, since the SDK detaches some from any context.
	life  context.Context
	abort context.CancelFunc
	// status is that of the last response that the session depended on.
	status atomic.Int32
	// streamed is set once the stream of notifications has been asked for.
	streamed atomic.Bool
}

func newRemote(def config.MCP) *remote {
	r := &remote{def: def, base: &http.Transport{
		Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute,
	}}
	r.life, r.abort = context.WithCancel(context.Background())
	return r
}

func (r *remote) open(ctx context.Context) (_ mcp.Connection, err error) {
	if r.url, err = config.ServerURL(r.def.URL); err != nil {
		return nil, err
	}
	client, endpoint := &http.Client{Transport: r}, r.url.String()
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: endpoint, HTTPClient: client, MaxEventSize: wire.MaxLine}
	if r.def.SSE {
		transport = &mcp.SSEClientTransport{Endpoint: endpoint, HTTPClient: client, MaxEventSize: wire.MaxLine}
	}
	r.wire, err = transport.Connect(ctx)
	return r.wire, err
}

// RoundTrip adds the user's headers. It goes nowhere but to the configured
// origin, whatever a redirect or an SSE endpoint names.
func (r *remote) RoundTrip(req *http.Request) (*http.Response, error) {
	if origin(req.URL) != origin(r.url) {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, fmt.Errorf("it leads on to %s, which is not followed", origin(req.URL))
	}
	ctx, cancel := context.WithCancel(req.Context())
	unlink := context.AfterFunc(r.life, cancel)
	release := func() { unlink(); cancel() }

	req = req.Clone(ctx)
	for name, value := range r.def.Headers {
		// The protocol's own headers, such as Accept, stay as the SDK set them.
		if req.Header.Get(name) == "" {
			req.Header.Set(name, strings.TrimSpace(value))
		}
	}
	resp, err := r.send(req, cancel)
	if err != nil {
		release()
		return nil, err
	}
	if req.Method == http.MethodPost || r.def.SSE {
		r.status.Store(int32(resp.StatusCode))
	}
	resp.Body = body{resp.Body, release}
	return resp, nil
}

// send does without the optional stream of notifications if it is slow to open,
// as behind a proxy that buffers. The SDK would wait for it for ever.
func (r *remote) send(req *http.Request, cancel func()) (*http.Response, error) {
	if req.Method != http.MethodGet || r.def.SSE || r.streamed.Swap(true) {
		return r.base.RoundTrip(req)
	}
	limit := time.AfterFunc(grace, cancel)
	resp, err := r.base.RoundTrip(req)
	if !limit.Stop() && err != nil {
		return &http.Response{StatusCode: http.StatusMethodNotAllowed, Body: http.NoBody, Request: req}, nil
	}
	return resp, err
}

type body struct {
	io.ReadCloser
	release func()
}

func (b body) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}

// origin returns the scheme, host and port of u in one spelling.
func origin(u *url.URL) string {
	usual := ":80"
	if u.Scheme == "https" {
		usual = ":443"
	}
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), usual)
}

func (r *remote) stop(ctx context.Context) {
	defer r.base.CloseIdleConnections()
	defer r.abort()
	defer context.AfterFunc(ctx, r.abort)()
	if r.wire != nil {
		_ = r.wire.Close() // a server need not let a session be deleted
	}
}

func (r *remote) explain(err error) string {
	if _, late := errors.AsType[lateness](err); late || r.url == nil {
		return err.Error()
	}
	where, status := origin(r.url), int(r.status.Load())
	fix := "check its url, and that it is running"
	switch {
	case errors.Is(err, mcp.ErrSessionMissing):
		return where + " has forgotten the session"
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		fix = "put a valid token in its headers (a login through OAuth cannot be mounted)"
	case status == http.StatusBadRequest, status == http.StatusNotFound, status == http.StatusMethodNotAllowed:
		fix = fmt.Sprintf("check the path in its url, or try sse = %t", !r.def.SSE)
	}
	if status >= http.StatusBadRequest {
		return fmt.Sprintf("%s answered HTTP %d (%v); %s", where, status, withoutURL(err), fix)
	}
	return fmt.Sprintf("%s: %v; %s", where, withoutURL(err), fix)
}

// withoutURL drops the URL that an error of net/http repeats, as it may hold a key.
func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}
