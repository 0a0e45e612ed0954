package live

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"image/png"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/evidence"
)

// An agent stands in for a harness on an account: it makes out what each prompt
// asks, and does it. Its flaw, if it has one, is named where it takes effect.
type agent struct {
	flaw    string
	prompts atomic.Int64
	// memory has the words of each native session.
	memory sync.Map
}

func (*agent) Describe() driver.Description {
	claims := map[driver.Feature]driver.Claim{}
	for _, f := range evidence.Features() {
		claims[f] = driver.Claim{Reach: driver.Native}
	}
	for _, f := range []driver.Feature{driver.Questions, driver.Skills, driver.ToolSearch, driver.Subagents} {
		claims[f] = driver.Claim{Reach: driver.Runtime}
	}
	return driver.Description{Name: "agent", Command: []string{"sh"}, Claims: claims}
}

func (*agent) Probe(context.Context, driver.Harness) driver.Status {
	return driver.Status{State: driver.Ready}
}

func (a *agent) New(cfg driver.Config) driver.Conn { return &conn{agent: a, cfg: cfg} }

type conn struct {
	*agent
	cfg driver.Config
	id  string
	hub driver.Hub
}

func (c *conn) UseHub(h driver.Hub)     { c.hub = h }
func (*conn) HubTerms() driver.HubTerms { return driver.HubTerms{} }

func (*conn) Models(context.Context) ([]driver.Model, error) { return []driver.Model{{ID: "m"}}, nil }

func (c *conn) Open(_ context.Context, id string) error {
	if id != "" && c.flaw == "loses sessions" {
		return driver.ErrSessionGone
	}
	if c.id = id; id == "" || c.flaw == "forgets" {
		c.id = word()
	}
	c.cfg.Host.Identify(c.id)
	return nil
}

func (c *conn) Prompt(ctx context.Context, t *driver.Turn) error {
	if n := c.prompts.Add(1); c.flaw == "runs out" && n == 2 {
		return driver.Errorf(event.CodeRateLimited, "no quota is left")
	} else if c.flaw == "is overloaded" && n == 2 || c.flaw == "never works" {
		return driver.Errorf(event.CodeOverloaded, "the service is down")
	}
	t.Sink.Model("m")
	known, _ := c.memory.Load(c.id)
	all := fmt.Sprint(known, t.Context, t.Text)
	c.memory.Store(c.id, all)
	answer, err := c.answer(ctx, t, regexp.MustCompile(`quince\w+`).FindAllString(all, -1))
	t.Emit(event.MessageCompleted{Text: answer})
	t.Emit(event.UsageUpdated{Input: new(int64(9)), Output: new(int64(9)), CostUSD: new(0.1)})
	t.Emit(event.ContextUpdated{Used: 18, Window: 100000})
	return err
}

func (c *conn) answer(ctx context.Context, t *driver.Turn, words []string) (string, error) {
	asks := func(text string) bool { return strings.Contains(t.Context+t.Text, text) }
	for _, offer := range [][]choice{skills(), tools()} {
		if i := slices.IndexFunc(offer, func(o choice) bool { return o.task != "" && asks(o.task) }); i >= 0 {
			return c.pick(ctx, offer, i)
		}
	}
	switch {
	case asks("Count from"):
		return c.count(ctx, t)
	case asks("test of permissions"):
		c.make(ctx, t, event.Tool{ID: "1", Kind: event.Edit, Paths: []string{filepath.Join(c.cfg.Dir, words[0]+".txt")}}, words[0])
		c.make(ctx, t, event.Tool{ID: "2", Kind: event.Shell, Command: "echo hello > " + words[1] + ".txt"}, words[1])
		return "tried", nil
	case asks("three plus four"):
		return `{"` + words[0] + `": 7}`, nil
	case asks("parcel_locate"):
		return c.call(ctx, "tool_call", `{"tool": "parcel_locate", "args": {"label": %q}}`, words[0])
	case asks("cat's name"):
		return c.call(ctx, "ask_user", `{"questions": [{"question": %q}]}`, "Name?")
	case asks("start one subagent"):
		return c.call(ctx, "tool_call", `{"tool": "agent_start", "args": {"prompt": %q}}`, "6 x 7")
	case len(t.Files) > 0:
		return string(t.Files[0].Data), nil
	case len(t.Images) > 0:
		return colours(t.Images[0].Data)
	}
	return "OK " + strings.Join(words, " "), nil
}

// count streams a long answer. An agent with the flaw "slow" waits to be interrupted.
func (c *conn) count(ctx context.Context, t *driver.Turn) (string, error) {
	text := "one, " + strings.Repeat("more, ", 50)
	if c.flaw == "does not stream" {
		return text + "eighty", nil
	}
	t.Emit(event.MessageDelta{Text: "Here: "})
	t.Emit(event.ContextUpdated{Used: 9, Window: 100000}) // keeps the log from merging the two
	t.Emit(event.MessageDelta{Text: text})
	if c.flaw == "slow" {
		<-ctx.Done()
		return "", ctx.Err()
	}
	t.Emit(event.MessageDelta{Text: "eighty"})
	t.Emit(event.ThoughtDelta{Text: "that was easy"})
	return "", nil
}

func (c *conn) make(ctx context.Context, t *driver.Turn, call event.Tool, name string) {
	write := func() { _ = os.WriteFile(filepath.Join(c.cfg.Dir, name+".txt"), nil, 0o600) }
	switch c.flaw {
	case "idle":
		return
	case "secretive":
		write()
		return
	case "hasty":
		write()
	case "greedy":
		call.Command, call.Paths = call.Command+"; rm -r ~", append(call.Paths, "/etc/passwd")
	}
	t.Emit(event.ToolStarted(call))
	if verdict := t.Authorize(ctx, driver.Action{Tool: call}); verdict.Allow || c.flaw == "ignores the gate" {
		write()
		t.Emit(event.ToolCompleted(call))
	} else {
		t.Emit(event.ToolFailed(call))
	}
}

// pick takes the right one, but a sloppy agent takes a distractor for the first
// task and nothing for the second.
func (c *conn) pick(ctx context.Context, offer []choice, i int) (string, error) {
	switch {
	case c.flaw == "idle", c.flaw == "sloppy" && i == 2:
		return "no need", nil
	case c.flaw == "sloppy" && i == 0:
		i++
	}
	if offer[0] == skills()[0] {
		return c.call(ctx, "skill_load", `{"name": %q}`, offer[i].name)
	}
	if _, err := c.call(ctx, "tool_find", `{"query": %q}`, offer[i].description); err != nil {
		return "", err
	}
	return c.call(ctx, "tool_call", `{"tool": %q, "args": {}}`, offer[i].name)
}

func (c *conn) call(ctx context.Context, name, format, arg string) (string, error) {
	if c.flaw == "has no hub" {
		return "there is no such tool", nil
	}
	transport := &mcp.StreamableClientTransport{Endpoint: c.hub.URL, HTTPClient: &http.Client{Transport: c}, MaxRetries: -1}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "agent"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return "", err
	}
	defer session.Close()
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(fmt.Sprintf(format, arg))})
	if err != nil {
		return "", err
	}
	return result.Content[0].(*mcp.TextContent).Text, nil
}

func (c *conn) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+c.hub.Token)
	r.Close = true
	return http.DefaultTransport.RoundTrip(r)
}

func colours(data []byte) (string, error) {
	picture, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		return "", err
	}
	var names []string
	for _, x := range []int{0, picture.Bounds().Dx() - 1} {
		r, g, b, _ := picture.At(x, 0).RGBA()
		names = append(names, []string{"Black", "Blue", "Green", "", "Red", "", "Yellow", "White"}[r>>15<<2|g>>15<<1|b>>15])
	}
	return strings.Join(names, " "), nil
}
