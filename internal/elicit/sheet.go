package elicit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/reins/reins/event"
)

// A Sheet goes the other way: it puts a question of ours as an elicitation, in
// the flat fields that every version of both protocols has.
type Sheet struct {
	Fields []event.Field
	// Line makes a model's text fit for a title or a label.
	Line func(string) string
}

// Schema returns the schema to request.
func (s Sheet) Schema() *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for i, field := range s.Fields {
		title := s.Line(field.Text)
		var labels []any
		for n, option := range field.Options {
			if label := s.Line(option.Label); field.Multiple {
				Add(schema, boxKey(i, n), "boolean", title+" "+label)
			} else if !slices.Contains(labels, any(label)) {
				labels = append(labels, label)
			}
		}
		if len(labels) > 0 {
			Add(schema, choiceKey(i), "string", title, labels...)
		}
		if len(field.Options) == 0 {
			Add(schema, textKey(i), "string", title)
		} else if !field.Closed {
			Add(schema, textKey(i), "string", "Or in your own words")
		}
	}
	return schema
}

// Add appends a property to the schema of a [Sheet].
func Add(schema *jsonschema.Schema, key, kind, title string, choices ...any) {
	schema.Properties[key] = &jsonschema.Schema{Type: kind, Title: title, Enum: choices}
	schema.PropertyOrder = append(schema.PropertyOrder, key)
}

func choiceKey(field int) string      { return fmt.Sprint("q", field+1) }
func boxKey(field, option int) string { return fmt.Sprint(choiceKey(field), "_", option+1) }
func textKey(field int) string        { return choiceKey(field) + "_text" }

// Answers returns a list for each field, from the content of an accepted form.
func (s Sheet) Answers(content map[string]any) (all [][]string) {
	for i, field := range s.Fields {
		answers := []string{}
		for n, option := range field.Options {
			if content[boxKey(i, n)] == true || content[choiceKey(i)] == s.Line(option.Label) {
				answers = append(answers, option.Label)
			}
		}
		if own, _ := content[textKey(i)].(string); strings.TrimSpace(own) != "" {
			answers = append(answers, strings.TrimSpace(own))
		}
		if !field.Multiple && len(answers) > 1 { // their own words win
			answers = answers[len(answers)-1:]
		}
		all = append(all, answers)
	}
	return all
}
