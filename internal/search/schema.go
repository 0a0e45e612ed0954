package search

import (
	"encoding/json"
	"strings"
)

// schemaText returns the words of a schema that are about the tool: the names,
// descriptions and choices of its properties. Shared definitions are not, as
// some servers attach all of theirs to every tool.
func schemaText(schema json.RawMessage) string {
	var root any
	if json.Unmarshal(schema, &root) != nil {
		return ""
	}
	var text strings.Builder
	gather(&text, root)
	return text.String()
}

func gather(text *strings.Builder, node any) {
	switch node := node.(type) {
	case string:
		text.WriteString(node)
		text.WriteByte(' ')
	case []any:
		for _, item := range node {
			gather(text, item)
		}
	case map[string]any:
		for _, keyword := range [...]string{"description", "enum", "items", "anyOf", "oneOf", "allOf"} {
			gather(text, node[keyword])
		}
		properties, _ := node["properties"].(map[string]any)
		for name, property := range properties {
			gather(text, name)
			gather(text, property)
		}
	}
}
