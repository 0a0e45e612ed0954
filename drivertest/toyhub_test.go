package drivertest_test

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// A hubToy is a toy on the hub. It makes one call at a time.
type hubToy struct {
	toy
	// meddle, unless nil, sees each call of the hub's before it is made.
	meddle func(*driver.Turn, *toyCall)
}

func onHub() hubToy {
	claims := truth()
	claims[driver.MCP] = native
	for _, f := range []driver.Feature{
		driver.Questions, driver.Plans, driver.Skills, driver.ToolSearch, driver.Subagents, driver.BackgroundTasks, driver.Schedule,
	} {
		claims[f] = runtime
	}
	return hubToy{toy: toy{claims: claims}}
}

func (d hubToy) New(cfg driver.Config) driver.Conn {
	return &hubToyConn{toyConn: toyConn{toy: d.toy, cfg: cfg, lent: loan{meddle: d.meddle}}}
}

type hubToyConn struct {
	toyConn
	hub driver.Hub
}

func (c *hubToyConn) UseHub(h driver.Hub) { c.hub = h }

func (*hubToyConn) ReservedNames() []string { return []string{"ask_user"} }

func (*hubToyConn) HubTerms() driver.HubTerms { return driver.HubTerms{} }

func (c *hubToyConn) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+c.hub.Token)
	r.Close = true
	return http.DefaultTransport.RoundTrip(r)
}

func (c *hubToyConn) Open(ctx context.Context, nativeID string) error {
	transport := &mcp.StreamableClientTransport{Endpoint: c.hub.URL, HTTPClient: &http.Client{Transport: c}, MaxRetries: -1}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "toy"}, nil).Connect(context.WithoutCancel(ctx), transport, nil)
	if err != nil {
		return err
	}
	c.cfg.Scope.Defer(func(context.Context) error { return session.Close() })
	c.lent.session, c.lent.schemas = session, map[string]any{}
	for listed, err := range session.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		if slices.Contains(c.hub.Tools, listed.Name) && !slices.Contains(c.ReservedNames(), listed.Name) {
			c.lent.schemas[listed.Name] = listed.InputSchema
		}
	}
	return c.toyConn.Open(ctx, nativeID)
}

type loan struct {
	session *mcp.ClientSession
	schemas map[string]any
	meddle  func(*driver.Turn, *toyCall)
}

func (l loan) use(ctx context.Context, t *driver.Turn, call toyCall) ([]byte, error) {
	if l.meddle != nil {
		l.meddle(t, &call)
	}
	result, err := l.session.CallTool(ctx, &mcp.CallToolParams{Name: call.Function.Name, Arguments: json.RawMessage(call.Function.Arguments)})
	if err != nil {
		return nil, err
	}
	return []byte(result.Content[0].(*mcp.TextContent).Text), nil
}

func TestDriverOnTheHubIsSupportedInItsFeatures(t *testing.T) {
	t.Parallel()
	d := onHub()
	for _, r := range check(t, d, reins.Limits{}) {
		if _, claimed := d.claims[r.Feature]; claimed && r.Answer.Status != driver.Supported {
			t.Errorf("%s: got %+v, with the violation %v", r.Feature, r.Answer, r.Violation)
		}
	}
}

func TestFalseClaimToRunCallsAtOnceIsCaughtAtTheLimit(t *testing.T) {
	t.Parallel()
	d := onHub()
	d.claims[driver.ParallelTools] = native
	report := check(t, d, reins.Limits{Grace: time.Second})
	wantViolations(t, report, map[driver.Feature]string{driver.ParallelTools: "did not run at once"})
}

func TestMeddlingWithTheHubsCallsIsCaught(t *testing.T) {
	t.Parallel()
	d := onHub()
	d.meddle = func(turn *driver.Turn, call *toyCall) {
		switch f := &call.Function; f.Name {
		case "tool_call":
			f.Arguments = strings.Replace(f.Arguments, `"empty":{},`, "", 1)
		case "tool_find":
			turn.Emit(event.ToolCompleted{ID: call.ID, Name: "mcp__reins__tool_find"})
		case "hub_ask_user":
			f.Arguments = strings.Replace(f.Arguments, "true", "false", 1)
		case "skill_load", "plan_propose":
			f.Arguments = "{}"
		}
	}
	wantViolations(t, check(t, d, reins.Limits{}), map[driver.Feature]string{
		driver.MCP:        "the tool got",
		driver.ToolSearch: "mcp__reins__tool_find",
		driver.Questions:  "the person was asked",
		driver.Skills:     "calls failed",
		driver.Plans:      "is shown 0 times",
	})
}
