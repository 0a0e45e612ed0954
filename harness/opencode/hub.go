package opencode

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/wire"
)

var _ driver.HubClient = (*conn)(nil)

// A hub is one session's way to Reins's MCP server. OpenCode's own MCP client
// would serve a whole workspace with one token, so the plugin declares the tools
// and their calls come through here. Name is empty if there is no hub.
type hub struct {
	driver.Hub
	session *mcp.ClientSession
	// tools are by the names that the model sees.
	tools map[string]hubTool
}

type hubTool struct {
	Description string `json:"description"`
	Schema      any    `json:"schema"`
}

func (c *conn) UseHub(h driver.Hub) { c.hub.Hub = h }

func (*conn) HubTerms() driver.HubTerms { return driver.HubTerms{} }

type bearer struct {
	token string
	next  http.RoundTripper
}

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+b.token)
	return b.next.RoundTrip(r)
}

func (h *hub) connect(ctx context.Context, scope *driver.Scope) (err error) {
	if h.Name == "" {
		return nil
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "opencode", Version: "1"}, nil)
	h.session, err = client.Connect(ctx, &mcp.StreamableClientTransport{
		Endpoint: h.URL, DisableStandaloneSSE: true,
		HTTPClient: &http.Client{Transport: bearer{h.Token, &http.Transport{DisableKeepAlives: true}}},
	}, nil)
	if err != nil {
		return fmt.Errorf("connecting to the hub: %w", err)
	}
	scope.Defer(func(context.Context) error {
		_ = h.session.Close() // the hub ends it anyway
		return nil
	})
	h.tools = map[string]hubTool{}
	for t, err := range h.session.Tools(ctx, nil) {
		if err != nil {
			return fmt.Errorf("listing the hub's tools: %w", err)
		}
		h.tools[h.Name+"_"+t.Name] = hubTool{t.Description, t.InputSchema}
	}
	return nil
}

func (h *hub) has(tool string) bool {
	_, ok := h.tools[tool]
	return ok
}

// call returns what a plugin's tool does.
func (h *hub) call(ctx context.Context, tool string, args wire.Raw) (table, error) {
	if !h.has(tool) {
		return nil, fmt.Errorf("the hub has no tool %s", tool)
	}
	result, err := h.session.CallTool(ctx, &mcp.CallToolParams{Name: strings.TrimPrefix(tool, h.Name+"_"), Arguments: args})
	if err != nil {
		return nil, err
	}
	var texts []string
	var images []attachment
	for _, content := range result.Content {
		switch content := content.(type) {
		case *mcp.TextContent:
			texts = append(texts, content.Text)
		case *mcp.ImageContent:
			images = append(images, inline("", content.MIMEType, content.Data))
		}
	}
	if result.IsError {
		return nil, errors.New(strings.Join(texts, "\n"))
	}
	return table{"output": strings.Join(texts, "\n"), "attachments": images}, nil
}

func inline(name, mediaType string, data []byte) attachment {
	return attachment{"file", mediaType, name, "data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(data)}
}

// hiddenTools are those that the model is not offered. The gate does not rely on it.
func hiddenTools(mode driver.Permission, h driver.Hub) []string {
	hidden := map[driver.Permission][]string{
		driver.NoShell:  {"bash"},
		driver.ReadOnly: {"bash", "edit", "write", "apply_patch"},
	}[mode]
	if h.Name != "" && !h.KeepNative {
		hidden = slices.Concat(hidden, []string{"task", "question", "skill", "todowrite"})
	}
	return append(hidden, "plan_enter", "plan_exit")
}
