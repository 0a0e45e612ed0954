package hub

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/tool"
)

const (
	progressEvery = 500 * time.Millisecond
	pingEvery     = 15 * time.Second
)

// NewMCPServer returns a server of ours that has no tools yet.
func NewMCPServer(instructions string) *mcp.Server {
	return mcp.NewServer(&mcp.Implementation{Name: Name, Version: "1"}, &mcp.ServerOptions{
		Instructions: instructions,
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
}

// Publish lists a tool on a server. Its handler gets the arguments unchecked,
// and may take as long as it likes.
func Publish(server *mcp.Server, t tool.Tool) {
	listed := &mcp.Tool{
		Name: t.Name, Description: t.Description, InputSchema: t.Schema,
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: t.ReadOnly},
	}
	server.AddTool(listed, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var beating sync.WaitGroup
		defer beating.Wait()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		beating.Go(func() { keepAlive(ctx, req) })

		args := req.Params.Arguments
		if len(args) == 0 || string(args) == "null" {
			args = json.RawMessage("{}")
		}
		return encode(t.Handler(ctx, tool.Call{Args: args})), nil
	})
}

// keepAlive keeps a client from giving up on a call: by progress if it takes
// that, and otherwise by pings, which at least keep the stream from falling silent.
func keepAlive(ctx context.Context, req *mcp.CallToolRequest) {
	token, every := req.Params.GetProgressToken(), progressEvery
	if token == nil {
		every = pingEvery
	}
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	for beat := 1.0; ; beat++ {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// If the client has gone, it is for the call to find out.
		if token == nil {
			_ = req.Session.Ping(ctx, nil)
		} else {
			_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: beat})
		}
	}
}

func encode(result tool.Result, err error) *mcp.CallToolResult {
	if err != nil {
		return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: err.Error()}}}
	}
	text := &mcp.TextContent{Text: result.Text}
	encoded := &mcp.CallToolResult{Content: []mcp.Content{text}}
	for _, f := range result.Files {
		text.Text += fmt.Sprintf("\n[The user has been given %s (%s).]", f.Name, f.MediaType)
		if (driver.File{MediaType: f.MediaType}).IsImage() {
			encoded.Content = append(encoded.Content, &mcp.ImageContent{MIMEType: f.MediaType, Data: f.Data})
		}
	}
	if text.Text == "" { // which some model services refuse
		text.Text = "Done."
	}
	return encoded
}
