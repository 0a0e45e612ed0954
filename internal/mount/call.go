package mount

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins/tool"
)

func (s *Server) callTool(ctx context.Context, name string, args json.RawMessage) (tool.Result, error) {
	params := &mcp.CallToolParams{Name: name}
	if len(args) > 0 && string(args) != "null" {
		params.Arguments = args
	}
	reply, err := request(ctx, s, func(ctx context.Context, c *conn) (*mcp.CallToolResult, error) {
		return c.CallTool(ctx, params)
	})
	if err != nil {
		return tool.Result{}, err
	}
	return resultOf(reply)
}

// request runs send once, on a live connection.
func request[T any](ctx context.Context, s *Server, send func(context.Context, *conn) (T, error)) (none T, _ error) {
	c, err := s.connection(ctx)
	if err != nil {
		return none, err
	}
	sending, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()

	// No context ends a write to a server that has stopped reading.
	var reply T
	sent := make(chan error, 1)
	go func() {
		var err error
		reply, err = send(sending, c)
		sent <- err
	}()
	select {
	case err = <-sent:
	case <-ctx.Done():
		return none, ctx.Err()
	}

	switch {
	case err == nil:
		return reply, nil
	case ctx.Err() != nil:
		return none, ctx.Err()
	case s.open.Err() != nil:
		return none, s.blame(errClosed)
	case c.survives(err):
		return none, s.blame(errors.New(c.secrets.Hide(withoutURL(err).Error())))
	}
	return none, fmt.Errorf("%w\nThe call may have taken effect, and was not repeated. The next call connects again.", s.blame(c.fail(err))) //nolint:staticcheck // prose for the model
}
