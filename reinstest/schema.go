package reinstest

import (
	"encoding/json"
	"slices"
	"strings"
)

// A schema is as much of JSON Schema as shaping a value takes.
type schema struct {
	Type       any // a name or a list of names
	Properties map[string]schema
	Required   []string
	Items      *schema
	MinItems   int
	Minimum    *float64
	Enum       []any
	Const      any
	AnyOf      []schema
}

func parseSchema(raw json.RawMessage) schema {
	var s schema
	_ = json.Unmarshal(raw, &s) // skips the keywords of another shape and keeps the rest
	return s
}

// sample returns a small value that fits s.
func (s schema) sample() any {
	switch {
	case s.Const != nil:
		return s.Const
	case slices.Contains(s.Enum, any("user")):
		return "user" // who speaks next: any other answer would prolong the turn
	case len(s.Enum) > 0:
		return s.Enum[0]
	case len(s.AnyOf) > 0:
		return s.AnyOf[0].sample()
	}
	if types, ok := s.Type.([]any); ok && len(types) > 0 {
		s.Type = types[0]
	}
	switch name, _ := s.Type.(string); strings.ToLower(name) { // Gemini has them in capitals
	case "string":
		return "scripted"
	case "number", "integer":
		if s.Minimum != nil {
			return *s.Minimum
		}
		return 1
	case "boolean":
		return false
	case "null":
		return nil
	case "array":
		items := []any{}
		for s.Items != nil && len(items) < s.MinItems {
			items = append(items, s.Items.sample())
		}
		return items
	}
	fields := object{}
	for _, name := range s.Required {
		fields[name] = s.Properties[name].sample()
	}
	return fields
}
