package mount

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins/tool"
)

// adapt returns what is offered as tools of ours, by name. The caller holds mu.
func (s *Server) adapt(offered offer) []tool.Tool {
	foreign := map[string]*mcp.Tool{}
	for _, t := range offered.tools {
		foreign[t.Name] = t
	}
	s.names.assign(slices.Collect(maps.Keys(foreign)))

	var tools []tool.Tool
	for _, t := range foreign {
		name := s.names.of(t.Name)
		tools = append(tools, tool.Tool{
			Name:        name,
			Description: describe(t),
			Schema:      objectSchema(t.InputSchema),
			ReadOnly:    s.readOnly(t.Annotations != nil && t.Annotations.ReadOnlyHint, t.Name, name),
			Handler: func(ctx context.Context, call tool.Call) (tool.Result, error) {
				return s.callTool(ctx, t.Name, call.Args)
			},
		})
	}
	if offered.resources {
		tools = append(tools, s.resourceTools()...)
	}
	slices.SortFunc(tools, func(a, b tool.Tool) int { return cmp.Compare(a.Name, b.Name) })
	return tools
}

func (s *Server) readOnly(hinted bool, names ...string) bool {
	for _, pattern := range s.def.ReadOnly {
		for _, name := range names {
			if ok, _ := path.Match(pattern, name); ok { // config has checked the pattern
				return true
			}
		}
	}
	return hinted && s.def.TrustHints
}

func describe(t *mcp.Tool) string {
	text := cmp.Or(strings.TrimSpace(t.Description), t.Title)
	if text == "" && t.Annotations != nil {
		text = t.Annotations.Title
	}
	// Search needs the words that our name has lost.
	if text == "" || !spellable(t.Name) {
		text = strings.TrimSpace(fmt.Sprintf("%s\nThe server calls it %q.", text, t.Name))
	}
	return text
}

// objectSchema returns a schema of an object, which is what arguments are.
func objectSchema(foreign any) json.RawMessage {
	if text, ok := foreign.(string); ok {
		_ = json.Unmarshal([]byte(text), &foreign) // it may have been encoded twice
	}
	root, _ := foreign.(map[string]any)
	schema := map[string]any{}
	switch types, _ := root["type"].([]any); {
	case root["type"] == nil, root["type"] == "object", slices.Contains(types, "object"):
		maps.Copy(schema, root)
	default:
		schema["description"] = "The server describes the arguments as " + encode(root)
	}
	maps.DeleteFunc(schema, func(_ string, value any) bool { return value == nil })
	// The validator fails every value under a dialect that it does not know.
	if schema["$schema"] != "http://json-schema.org/draft-07/schema#" {
		delete(schema, "$schema")
	}
	schema["type"] = "object"
	return json.RawMessage(encode(schema))
}

// encode takes a value that came from JSON.
func encode(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSpace(text.String())
}
