package codex

import (
	"slices"

	"github.com/reins/reins/internal/wire"
)

// strict reports whether the model service would take schema. Codex always asks
// for strict mode, in which every object is closed and every property required.
func strict(schema []byte) bool {
	var root table
	return wire.Unmarshal(schema, &root) == nil && root["type"] == "object" && root["anyOf"] == nil && strictNode(root)
}

func strictNode(v any) bool {
	node, ok := v.(table)
	if !ok || node["type"] == nil && node["anyOf"] == nil && node["$ref"] == nil {
		return false
	}
	is := func(name any) bool {
		types, _ := node["type"].([]any)
		return node["type"] == name || slices.Contains(types, name)
	}
	if is("object") && (node["additionalProperties"] != false || node["properties"] == nil) || is("array") && node["items"] == nil {
		return false
	}
	required, _ := node["required"].([]any)
	var children []any
	for keyword, value := range node {
		switch keyword {
		case "properties", "$defs", "definitions":
			named, _ := value.(table)
			for name, child := range named {
				if keyword == "properties" && !slices.Contains(required, any(name)) {
					return false
				}
				children = append(children, child)
			}
		case "anyOf":
			choices, _ := value.([]any)
			children = append(children, choices...)
		case "items":
			children = append(children, value)
		case "type", "required", "additionalProperties", "enum", "const", "$ref", "$schema", "title", "description",
			"pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minItems", "maxItems":
		default:
			return false
		}
	}
	return !slices.ContainsFunc(children, func(child any) bool { return !strictNode(child) })
}
