//go:build unix

package e2e

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
	"github.com/reins/reins/tool"
)

//go:embed testdata/client.cjs
var clientScript string

// A client is a driver whose harness is the official MCP client for TypeScript.
// Its prompt is a list of calls, as the script takes them.
type client struct {
	bed *testbed.Bed
	sdk string
	hub driver.Hub
	// last is what came of the latest prompt.
	last visit
}

type visit struct {
	// Refused is the HTTP status, if it could not connect.
	Refused        int
	Tools, Results []string
}

func (*client) Describe() driver.Description {
	return driver.Description{Name: "client", Command: []string{"node"}}
}

func (*client) Probe(context.Context, driver.Harness) driver.Status {
	return driver.Status{State: driver.Ready}
}

func (c *client) New(driver.Config) driver.Conn    { return c }
func (c *client) UseHub(h driver.Hub)              { c.hub = h }
func (*client) HubTerms() driver.HubTerms          { return driver.HubTerms{} }
func (*client) Open(context.Context, string) error { return nil }

func (c *client) Prompt(_ context.Context, t *driver.Turn) (err error) {
	c.last, err = c.visit(c.hub.Token, t.Text)
	return err
}

func (c *client) visit(token, calls string) (v visit, err error) {
	var stderr bytes.Buffer
	cmd := c.bed.Command("node", "--eval", clientScript)
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"sdk": %q, "url": %q, "token": %q, "calls": %s}`, c.sdk, c.hub.URL, token, calls))
	cmd.Stderr = &stderr
	printed, err := cmd.Output()
	if err != nil {
		return v, fmt.Errorf("%w\n%s", err, &stderr)
	}
	err = json.Unmarshal(printed, &v)
	return v, err
}

func withClient(t *testing.T, opts reins.Options) (*client, *rig.Rig, *reins.Session) {
	c := &client{bed: testbed.New(t), sdk: testbed.Package(t, testbed.MCPSDK)}
	opts.Drivers = []driver.Driver{c}
	r := rig.Open(t, c.bed, opts)
	return c, r, r.Begin(reins.Settings{Harness: "client", Permission: reins.Auto})
}

func TestSafetyTheOfficialClientGetsOnlyWhatItShould(t *testing.T) {
	t.Parallel()
	var writes atomic.Int32
	c, r, s := withClient(t, reins.Options{Tools: []tool.Tool{
		tool.New("counter_raise", "Raise the counter.", func(_ context.Context, _ tool.Call, in struct {
			By int32 `json:"by"`
		},
		) (int32, error) {
			return writes.Add(in.By), nil
		}),
	}})
	r.Ask(s, `[
		{"name": "tool_find", "args": {"query": "raise a counter"}},
		{"name": "tool_call_readonly", "args": {"tool": "counter_raise", "args": {"by": 10}}},
		{"name": "tool_call", "args": {"tool": "counter_raise", "args": {"by": 3}}}]`)
	if diff := cmp.Diff(c.hub.Tools, c.last.Tools); diff != "" {
		t.Fatalf("tools (-want +got):\n%s", diff)
	}
	mentions(t, c.last.Results[0], "counter_raise")
	mentions(t, c.last.Results[1], "error: counter_raise is not known to be read-only")
	sameText(t, "the counter", c.last.Results[2], "3")

	refuses := func(token string) bool {
		v, err := c.visit(token, `[{"name": "tool_call", "args": {"tool": "counter_raise", "args": {"by": 100}}}]`)
		must(t, err)
		return v.Refused == http.StatusUnauthorized
	}
	if !refuses(strings.ToLower(c.hub.Token)) {
		t.Error("a wrong token was let in")
	}
	must(t, s.Delete(r.Ctx))
	testbed.Await(t, "the refusal of a closed session's token", func() bool { return refuses(c.hub.Token) })
	if got := writes.Load(); got != 3 {
		t.Errorf("the counter is at %d, want 3", got)
	}
}

// The first call shows that the timeout is real, and that giving up closes the request.
func TestAnAnswerOutlastsAClientsTimeoutThatProgressResets(t *testing.T) {
	c, r, s := withClient(t, reins.Options{Ask: func(ctx context.Context, _ event.RequestOpened) reins.Reply {
		select {
		case <-time.After(3 * time.Second):
		case <-ctx.Done():
		}
		return reins.Reply{Decision: event.Accept, Answers: [][]string{{"blue"}}}
	}})
	const ask = `"name": "ask_user", "args": {"questions": [{"question": "Which?"}]}, "timeout": 1000`
	o := r.Ask(s, `[{`+ask+`}, {`+ask+`, "patient": true}]`)
	mentions(t, c.last.Results[0], "timed out")
	mentions(t, c.last.Results[1], "Answer: blue")
	var decisions []event.Decision
	for _, resolved := range rig.All[event.RequestResolved](o) {
		decisions = append(decisions, resolved.Decision)
	}
	if diff := cmp.Diff([]event.Decision{event.Expired, event.Accept}, decisions); diff != "" {
		t.Errorf("decisions (-want +got):\n%s", diff)
	}
}
