package mount

import (
	"context"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins/tool"
)

type listArgs struct {
	Cursor string `json:"cursor,omitempty" jsonschema:"where an earlier list left off"`
}

type readArgs struct {
	URI string `json:"uri" jsonschema:"from the list, from a result, or a template filled in"`
}

// resourceTools stand in for the requests on resources. The caller holds mu.
func (s *Server) resourceTools() []tool.Tool {
	tools := []tool.Tool{
		tool.New("resource_list", fmt.Sprintf("List the resources and URI templates of the %s server.", s.name), s.listResources),
		tool.New("resource_read", fmt.Sprintf("Read a resource of the %s server by its URI.", s.name), s.readResource),
	}
	for i, t := range tools {
		// The NUL keeps it apart from a tool of the server's with the same name.
		name := s.names.of(t.Name + "\x00")
		tools[i].Name, tools[i].ReadOnly = name, s.readOnly(true, t.Name, name)
	}
	return tools
}

func (s *Server) listResources(ctx context.Context, _ tool.Call, args listArgs) (tool.Result, error) {
	return request(ctx, s, func(ctx context.Context, c *conn) (tool.Result, error) {
		page, err := c.ListResources(ctx, &mcp.ListResourcesParams{Cursor: args.Cursor})
		if err != nil {
			return tool.Result{}, err
		}
		var p parts
		for _, r := range page.Resources {
			if r != nil {
				p.addLink(r.URI, r.Name, r.MIMEType, r.Description)
			}
		}
		if args.Cursor == "" {
			p.addTemplates(ctx, c)
		}
		if page.NextCursor != "" {
			p.texts = append(p.texts, "For more, call again with "+encode(listArgs{page.NextCursor}))
		}
		if p.texts == nil {
			return tool.Result{Text: "The server has no resources."}, nil
		}
		return p.result(), nil
	})
}

func (p *parts) addTemplates(ctx context.Context, c *conn) {
	// A server with no templates may not know the request.
	if page, err := c.ListResourceTemplates(ctx, nil); err == nil {
		for _, t := range page.ResourceTemplates {
			if t != nil {
				p.addLink("template "+t.URITemplate, t.Name, t.MIMEType, t.Description)
			}
		}
	}
}

func (s *Server) readResource(ctx context.Context, _ tool.Call, args readArgs) (tool.Result, error) {
	return request(ctx, s, func(ctx context.Context, c *conn) (tool.Result, error) {
		reply, err := c.ReadResource(ctx, &mcp.ReadResourceParams{URI: args.URI})
		if err != nil {
			return tool.Result{}, err
		}
		var p parts
		for _, contents := range reply.Contents {
			p.addResource(contents)
		}
		return p.result(), nil
	})
}
