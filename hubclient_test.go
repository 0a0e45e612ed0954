package reins_test

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

// A model is a puppet that reaches the hub over MCP. Its prompt names what it
// does, in a map of plays; any other prompt it says back.
type model struct {
	*puppet
	terms driver.HubTerms
	plays map[string]func(*turn)

	mu       sync.Mutex
	hubs     []driver.Hub
	standing []string
}

func newModel(name string, plays map[string]func(*turn)) *model {
	m := &model{puppet: &puppet{name: name}, plays: plays}
	m.extend = func(c *conn) driver.Conn { return &hubConn{conn: c, model: m} }
	return m
}

func (m *model) lastHub() driver.Hub {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.hubs[len(m.hubs)-1]
}

type hubConn struct {
	*conn
	model  *model
	hub    driver.Hub
	client *mcp.ClientSession
}

func (c *hubConn) HubTerms() driver.HubTerms { return c.model.terms }

func (c *hubConn) UseHub(h driver.Hub) {
	c.model.mu.Lock()
	defer c.model.mu.Unlock()
	c.hub, c.model.hubs = h, append(c.model.hubs, h)
}

func (c *hubConn) Instruct(text string) {
	c.model.mu.Lock()
	defer c.model.mu.Unlock()
	c.model.standing = append(c.model.standing, text)
}

func (c *hubConn) Open(ctx context.Context, nativeID string) (err error) {
	if c.client, err = dial(ctx, c.hub.URL, c.hub.Token, nil); err != nil {
		return err
	}
	c.Scope.Defer(func(context.Context) error { return c.client.Close() })
	return c.conn.Open(ctx, nativeID)
}

func (c *hubConn) Prompt(ctx context.Context, t *driver.Turn) error {
	first, _, _ := strings.Cut(t.Text, "\n")
	play := c.model.plays[first]
	if play == nil {
		return c.conn.Prompt(ctx, t)
	}
	c.mu.Lock()
	c.turns = append(c.turns, *t)
	c.mu.Unlock()
	play(&turn{t, ctx, c})
	return ctx.Err()
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	r.Close = true
	return http.DefaultTransport.RoundTrip(r)
}

func dial(ctx context.Context, url, token string, opts *mcp.ClientOptions) (*mcp.ClientSession, error) {
	return mcp.NewClient(&mcp.Implementation{Name: "test"}, opts).Connect(context.WithoutCancel(ctx), &mcp.StreamableClientTransport{
		Endpoint: url, HTTPClient: &http.Client{Transport: bearer(token)}, MaxRetries: -1,
	}, nil)
}

// A turn is a prompt as a play sees it.
type turn struct {
	*driver.Turn
	ctx  context.Context
	conn *hubConn
}

// use calls a listed tool, and returns its text, which begins "error: " if it failed.
func (t *turn) use(name, args string) string {
	result, err := t.conn.client.CallTool(t.ctx, &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(args)})
	if err != nil {
		return "broken: " + err.Error()
	}
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		return "error: " + text
	}
	return text
}

// call is use through the dispatcher.
func (t *turn) call(name, args string) string {
	return t.use("tool_call", `{"tool":"`+name+`","args":`+args+`}`)
}

func (t *turn) say(text string) { t.Emit(event.MessageCompleted{Text: text}) }

// saying is a play that calls one tool and says the result.
func saying(name, args string) func(*turn) { return func(t *turn) { t.say(t.call(name, args)) } }

// stageHub is stage for models. Prepare, unless nil, sees the bed first.
func stageHub(t *testing.T, opts reins.Options, prepare func(*testbed.Bed), models ...*model) (*rig.Rig, *reins.Session) {
	t.Helper()
	t.Parallel()
	for _, m := range models {
		opts.Drivers = append(opts.Drivers, m.puppet)
	}
	bed := testbed.New(t)
	if prepare != nil {
		prepare(bed)
	}
	r := rig.Open(t, bed, opts)
	return r, r.Begin(reins.Settings{})
}

func configured(toml string) func(*testbed.Bed) {
	return func(b *testbed.Bed) { b.WriteFile(b.ReinsHome+"/config.toml", toml) }
}
