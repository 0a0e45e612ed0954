package pocket

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"

	"github.com/reins/reins/driver"
)

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
	Calls   []call `json:"tool_calls,omitzero"`
	CallID  string `json:"tool_call_id,omitzero"`
}

type call struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

// A declaration tells the model of a tool.
type declaration map[string]any

func declare(name, description string, schema any) declaration {
	return declaration{"type": "function", "function": map[string]any{"name": name, "description": description, "parameters": schema}}
}

// complete asks the model for its next message.
func (c *conn) complete(ctx context.Context, model string) (message, error) {
	body, err := json.Marshal(map[string]any{"model": model, "messages": c.messages, "tools": c.tools})
	if err != nil {
		return message{}, err
	}
	endpoint := c.cfg.Harness.Endpoint
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint.URL+"/v1/chat/completions", bytes.NewReader(body))
	if err != nil {
		return message{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := bearer(endpoint.APIKey).RoundTrip(request)
	if err != nil {
		return message{}, cmp.Or(ctx.Err(), err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		// By the code, Reins tells a rate limit from a bad key, and can fail over.
		said, _ := io.ReadAll(io.LimitReader(response.Body, 1024))
		return message{}, driver.Errorf(driver.CodeForStatus(response.StatusCode), "%s: %s", response.Status, said)
	}
	var completion struct{ Choices [1]struct{ Message message } }
	err = json.NewDecoder(response.Body).Decode(&completion)
	return completion.Choices[0].Message, err
}

// A bearer sends requests with its token.
type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}
