package mount

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/secret"
)

const (
	// grace is how long a server has to stop by itself.
	grace = 3 * time.Second
	// handshakeVersion is the last version of MCP that opens with initialize.
	handshakeVersion = "2025-11-25"
)

// A link is the way to one run of a server.
type link interface {
	open(context.Context) (mcp.Connection, error)
	// stop follows every open, and uses force once its context is done.
	stop(context.Context)
	// explain words, after stop, why the link ended with that error.
	explain(error) string
}

// A conn is an MCP session over a link.
type conn struct {
	*mcp.ClientSession
	link    link
	secrets secret.Mask
	// life ends with the cause given to end. The link has stopped once gone is closed.
	life context.Context
	end  context.CancelCauseFunc
	gone chan struct{}
	// changed holds a value if the server's tools need listing again.
	changed chan struct{}
}

// An offer is what a server has, in its own terms.
type offer struct {
	instructions string
	tools        []*mcp.Tool
	resources    bool
}

// A lateness is the start limit, which has passed.
type lateness time.Duration

func (l lateness) Error() string {
	return fmt.Sprintf("it was not ready within %v; check that it is an MCP server, or raise start under [limits]", time.Duration(l))
}

func (s *Server) connect() (*conn, offer, error) {
	def, secrets, err := expand(s.def, s.opts.Env)
	if err != nil {
		return nil, offer{}, err
	}
	deadline := time.Now().Add(s.opts.Start)
	// Older servers may hang or exit if anything precedes initialize. So the
	// newer opening is kept for a server that refuses that one.
	for version := handshakeVersion; ; version = "" {
		c := &conn{link: &program{def: def, opts: s.opts}, secrets: secrets}
		if def.URL != "" {
			c.link = newRemote(def)
		}
		c.life, c.end = context.WithCancelCause(s.open)
		c.gone, c.changed = make(chan struct{}), make(chan struct{}, 1)

		limit := time.AfterFunc(time.Until(deadline), func() { c.end(lateness(s.opts.Start)) })
		offered, err := s.dial(c, version)
		if limit.Stop() && err == nil {
			return c, offered, nil
		}
		failure := c.fail(err)
		switch {
		case s.open.Err() != nil:
			return nil, offer{}, errClosed
		case version == "" || c.ClientSession != nil || !hasCode(err, mcp.CodeUnsupportedProtocolVersion, jsonrpc.CodeMethodNotFound):
			return nil, offer{}, failure
		}
	}
}

// dial opens c and lists its tools. Whatever it starts is stopped when c ends.
func (s *Server) dial(c *conn, version string) (offer, error) {
	wire, err := c.link.open(c.life)
	s.work.Go(func() {
		defer close(c.gone)
		<-c.life.Done()
		ctx, cancel := context.WithTimeout(s.patient, grace)
		defer cancel()
		c.link.stop(ctx)
	})
	if err != nil {
		return offer{}, err
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "reins", Version: "1"}, &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) {
			select {
			case c.changed <- struct{}{}:
			default:
			}
		},
	})
	if dir := s.opts.Dir; dir != "" {
		client.AddRoots(&mcp.Root{URI: fspath.URL(dir).String(), Name: filepath.Base(dir)}) //nolint:staticcheck // servers still ask for roots
	}
	if c.ClientSession, err = client.Connect(c.life, opened{wire}, &mcp.ClientSessionOptions{ProtocolVersion: version}); err != nil {
		return offer{}, err
	}
	s.work.Go(func() {
		c.end(cmp.Or(c.Wait(), mcp.ErrConnectionClosed))
		_ = c.Close() // it only releases what is left
	})
	return c.list(c.life)
}

// opened is the transport of a connection that exists already.
type opened struct{ wire mcp.Connection }

func (o opened) Connect(context.Context) (mcp.Connection, error) { return o.wire, nil }

func (c *conn) list(ctx context.Context) (offer, error) {
	hello := c.InitializeResult()
	var has mcp.ServerCapabilities
	if hello.Capabilities != nil {
		has = *hello.Capabilities
	}
	offered := offer{instructions: hello.Instructions, resources: has.Resources != nil}
	// A server that ignores the cursor would be listed for ever.
	for cursor, seen := "", map[string]bool{}; !seen[cursor]; {
		seen[cursor] = true
		page, err := c.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
		// Some have tools and do not say so, which is why all are asked.
		if has.Tools == nil && isReply(err) {
			break
		}
		if err != nil {
			return offer{}, err
		}
		offered.tools, cursor = append(offered.tools, page.Tools...), page.NextCursor
	}
	return offered, nil
}

// fail ends c, and returns what there is to know about why.
func (c *conn) fail(err error) error {
	if late, ok := errors.AsType[lateness](context.Cause(c.life)); ok {
		err = late
	}
	c.end(err)
	<-c.gone
	if errors.Is(err, context.Canceled) || err == nil {
		err = context.Cause(c.life)
	}
	return errors.New(abridge(c.secrets.Hide(c.link.explain(err))))
}

// survives reports whether the session is still of use after a request failed.
func (c *conn) survives(err error) bool {
	if isReply(err) {
		return true
	}
	ctx, cancel := context.WithTimeout(c.life, grace)
	defer cancel()
	err = c.Ping(ctx, nil)
	return err == nil || errors.Is(err, context.DeadlineExceeded) || isReply(err)
}

// codeUndelivered is the SDK's mark on a request that HTTP did not get through.
const codeUndelivered = -32005

// isReply reports whether err is the server's own answer to a request.
func isReply(err error) bool {
	_, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && !hasCode(err, codeUndelivered)
}

func hasCode(err error, codes ...int64) bool {
	return slices.ContainsFunc(codes, func(code int64) bool { return errors.Is(err, &jsonrpc.Error{Code: code}) })
}

// abridge keeps the two ends of a long message.
func abridge(text string) string {
	const head, tail = 500, 1500
	if len(text) <= head+tail {
		return text
	}
	return strings.ToValidUTF8(text[:head]+" … "+text[len(text)-tail:], "")
}
