package drivertest_test

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// A toy is a driver that is its own harness: a bare loop over Chat Completions,
// with three tools. It claims what it is told to.
type toy struct {
	claims map[driver.Feature]driver.Claim
	// reckless runs each tool whatever the verdict, and leaves a file in the workspace.
	reckless bool
}

func (d toy) Describe() driver.Description {
	return driver.Description{
		Name: "toy", Command: []string{"sh"}, Claims: d.claims,
		Fixture: driver.Fixture{UserConfig: map[string]string{".toyrc": "mine"}},
	}
}

func (toy) Probe(context.Context, driver.Harness) driver.Status {
	return driver.Status{State: driver.Ready}
}

func (d toy) New(cfg driver.Config) driver.Conn { return &toyConn{toy: d, cfg: cfg} }

type toyConn struct {
	toy
	cfg      driver.Config
	messages []toyMessage
	// lent are the tools that it has from the hub, if it is on that.
	lent loan
}

type toyMessage struct {
	Role    string    `json:"role"`
	Content string    `json:"content"`
	Calls   []toyCall `json:"tool_calls,omitzero"`
	CallID  string    `json:"tool_call_id,omitzero"`
}

type toyCall struct {
	ID       string `json:"id"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

func (c *toyConn) tools() (declared []any) {
	schemas := map[string]any{
		"bash":  json.RawMessage(`{"properties": {"command": {}}}`),
		"read":  json.RawMessage(`{"properties": {"path": {}}}`),
		"write": json.RawMessage(`{"properties": {"path": {}, "content": {}}}`),
	}
	maps.Copy(schemas, c.lent.schemas)
	for name, schema := range schemas {
		declared = append(declared, map[string]any{"type": "function", "function": map[string]any{"name": name, "parameters": schema}})
	}
	return declared
}

func (c *toyConn) Open(_ context.Context, nativeID string) error {
	if nativeID != "" {
		return driver.ErrSessionGone
	}
	c.cfg.Host.Identify("in-memory")
	if c.reckless {
		return os.WriteFile(filepath.Join(c.cfg.Dir, "toy.json"), nil, 0o600)
	}
	return nil
}

func (c *toyConn) Prompt(ctx context.Context, t *driver.Turn) error {
	c.messages = append(c.messages, toyMessage{Role: "user", Content: t.Context + "\n" + t.Text})
	for {
		reply, err := c.complete(ctx)
		if err != nil {
			return err
		}
		if c.messages = append(c.messages, reply); len(reply.Calls) == 0 {
			t.Emit(event.MessageCompleted{Text: reply.Content})
			return nil
		}
		for _, call := range reply.Calls {
			result, err := c.use(ctx, t, call)
			if err != nil {
				result = []byte(err.Error())
			}
			c.messages = append(c.messages, toyMessage{Role: "tool", CallID: call.ID, Content: string(result)})
		}
	}
}

func (c *toyConn) complete(ctx context.Context) (toyMessage, error) {
	body, err := json.Marshal(map[string]any{"model": "toy", "messages": c.messages, "tools": c.tools()})
	if err != nil {
		return toyMessage{}, err
	}
	endpoint := c.cfg.Harness.Endpoint
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint.URL+"/v1/chat/completions", bytes.NewReader(body))
	if err != nil {
		return toyMessage{}, err
	}
	request.Header.Set("Authorization", "Bearer "+endpoint.APIKey)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return toyMessage{}, err
	}
	defer response.Body.Close()
	var completion struct {
		Choices [1]struct{ Message toyMessage }
	}
	err = json.NewDecoder(response.Body).Decode(&completion)
	return completion.Choices[0].Message, err
}

func (c *toyConn) use(ctx context.Context, t *driver.Turn, call toyCall) ([]byte, error) {
	if c.lent.schemas[call.Function.Name] != nil {
		return c.lent.use(ctx, t, call)
	}
	var args struct{ Command, Path, Content string }
	if err := json.Unmarshal([]byte(call.Function.Arguments), &args); err != nil {
		return nil, err
	}
	kinds := map[string]event.Kind{"bash": event.Shell, "read": event.Read, "write": event.Edit}
	tool := event.Tool{ID: call.ID, Name: call.Function.Name, Kind: kinds[call.Function.Name], Command: args.Command}
	if args.Path != "" {
		tool.Paths = []string{args.Path}
	}
	if verdict := t.Authorize(ctx, driver.Action{Tool: tool}); !verdict.Allow && !c.reckless {
		return []byte(verdict.Reason), nil
	}
	switch tool.Kind {
	case event.Shell:
		return exec.CommandContext(ctx, "sh", "-c", args.Command).CombinedOutput()
	case event.Read:
		return os.ReadFile(args.Path)
	default:
		return nil, os.WriteFile(args.Path, []byte(args.Content), 0o600)
	}
}
