package pocket

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins/driver"
)

// Being a HubClient is what brings the agent Reins's tools, and the embedder's.
var _ driver.HubClient = (*conn)(nil)

func (c *conn) UseHub(hub driver.Hub)   { c.hub = hub }
func (*conn) HubTerms() driver.HubTerms { return driver.HubTerms{} }

func (c *conn) joinHub(ctx context.Context) (err error) {
	if c.hub.URL == "" {
		return nil
	}
	transport := &mcp.StreamableClientTransport{
		Endpoint: c.hub.URL, HTTPClient: &http.Client{Transport: bearer(c.hub.Token)}, DisableStandaloneSSE: true,
	}
	if c.session, err = mcp.NewClient(&mcp.Implementation{Name: Name}, nil).Connect(ctx, transport, nil); err != nil {
		return err
	}
	c.cfg.Scope.Defer(func(context.Context) error { return c.session.Close() })
	for tool, err := range c.session.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		c.tools = append(c.tools, declare(tool.Name, tool.Description, tool.InputSchema))
	}
	return nil
}

// callHub neither asks nor emits: the hub decides and logs its own calls.
func (c *conn) callHub(ctx context.Context, name string, input json.RawMessage) (string, error) {
	result, err := c.session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: input})
	if err != nil {
		return "", err
	}
	var texts []string
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			texts = append(texts, text.Text)
		}
	}
	return strings.Join(texts, "\n"), nil
}
