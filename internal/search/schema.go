package search

import (
	"encoding/json"
	"slices"
	"strings"
)

// A schema holds the keywords that are about the tool: the names, descriptions
// and choices of its properties. Shared definitions are not, as some servers
// attach all of theirs to every tool.
type schema struct {
	Description         string
	Enum                []string
	Items               *schema
	AnyOf, OneOf, AllOf []schema
	Properties          map[string]schema
}

func schemaText(raw json.RawMessage) string {
	var root schema
	_ = json.Unmarshal(raw, &root) // It skips a value of another type, and fills in the rest.
	return strings.Join(root.appendText(nil), " ")
}

func (s schema) appendText(text []string) []string {
	text = append(append(text, s.Description), s.Enum...)
	if s.Items != nil {
		text = s.Items.appendText(text)
	}
	for _, choice := range slices.Concat(s.AnyOf, s.OneOf, s.AllOf) {
		text = choice.appendText(text)
	}
	for name, property := range s.Properties {
		text = property.appendText(append(text, name))
	}
	return text
}
