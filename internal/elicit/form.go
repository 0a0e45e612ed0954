package elicit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/reins/reins/event"
)

const yes, no = "Yes", "No"

// A form is the properties of a schema, in the order written.
type form []property

type property struct {
	name     string
	required bool
	schema   *jsonschema.Resolved
	choices  []choice
}

type choice struct {
	event.Option
	value any
}

func parse(schema []byte) (form, error) {
	var object struct {
		Properties json.RawMessage `json:"properties"`
		Required   []string        `json:"required"`
	}
	if len(schema) > 0 {
		if err := json.Unmarshal(schema, &object); err != nil {
			return nil, fmt.Errorf("the form's schema: %w", err)
		}
	}
	var f form
	properties := json.NewDecoder(bytes.NewReader(object.Properties))
	if open, _ := properties.Token(); open != json.Delim('{') {
		return nil, nil
	}
	for properties.More() {
		key, _ := properties.Token() // the JSON is known to be valid
		name := fmt.Sprint(key)
		p, err := decodeProperty(properties)
		if err != nil {
			return nil, fmt.Errorf("the form's field %q: %w", name, err)
		}
		p.name, p.required = name, slices.Contains(object.Required, name)
		f = append(f, p)
	}
	return f, nil
}

func decodeProperty(from *json.Decoder) (p property, err error) {
	s := new(jsonschema.Schema)
	if err := from.Decode(s); err != nil {
		return p, err
	}
	item := s
	if s.Type == "array" && s.Items != nil {
		item = s.Items
	}
	if item.Type == "object" || item.Type == "array" {
		return p, fmt.Errorf("a nested %s cannot be typed in", item.Type)
	}
	p.choices = choicesOf(item)
	p.schema, err = s.Resolve(nil)
	return p, err
}

func choicesOf(s *jsonschema.Schema) (choices []choice) {
	add := func(value any, title, description string) {
		label := cmp.Or(title, fmt.Sprint(value))
		if slices.ContainsFunc(choices, func(c choice) bool { return c.Label == label }) {
			label = fmt.Sprintf("%s (%v)", label, value)
		}
		choices = append(choices, choice{event.Option{Label: label, Description: description}, value})
	}
	if s.Type == "boolean" {
		add(true, yes, "")
		add(false, no, "")
		return choices
	}
	titles, _ := s.Extra["enumNames"].([]any)
	for i, value := range s.Enum {
		var title string
		if i < len(titles) {
			title, _ = titles[i].(string)
		}
		add(value, title, "")
	}
	for _, option := range slices.Concat(s.OneOf, s.AnyOf) {
		if option.Const != nil {
			add(*option.Const, option.Title, option.Description)
		}
	}
	return choices
}

// fields returns what to ask, with preface before the first.
func (f form) fields(preface string) []event.Field {
	if len(f) == 0 {
		return []event.Field{{Text: preface, Options: []event.Option{{Label: yes}, {Label: no}}, Closed: true}}
	}
	fields := make([]event.Field, len(f))
	for i, p := range f {
		s := p.schema.Schema()
		fields[i] = event.Field{Text: p.title(), Multiple: s.Type == "array", Closed: p.choices != nil}
		if s.Description != "" {
			fields[i].Text += ": " + s.Description
		}
		if s.Default != nil {
			fields[i].Text += fmt.Sprintf(" (default %s)", s.Default)
		}
		for _, c := range p.choices {
			fields[i].Options = append(fields[i].Options, c.Option)
		}
	}
	fields[0].Text = strings.TrimSpace(preface + "\n\n" + fields[0].Text)
	return fields
}

func (p property) title() string { return cmp.Or(p.schema.Schema().Title, p.name) }

// content returns the answers as the values that the schema asks for.
func (f form) content(answers [][]string) (map[string]any, error) {
	content := map[string]any{}
	for i, p := range f {
		var value any
		switch s := p.schema.Schema(); {
		case i < len(answers) && len(answers[i]) > 0:
			value = p.value(answers[i])
		case s.Default != nil:
			_ = json.Unmarshal(s.Default, &value) // it came as JSON
		}
		if value == nil && p.required {
			return nil, fmt.Errorf("%s needs an answer", p.title())
		} else if value == nil {
			continue
		}
		if err := p.schema.Validate(value); err != nil {
			return nil, fmt.Errorf("%s: %w", p.title(), err)
		}
		content[p.name] = value
	}
	return content, nil
}

func (p property) value(answers []string) any {
	s := p.schema.Schema()
	if s.Type != "array" {
		return p.scalar(s, answers[0])
	}
	values := make([]any, len(answers))
	for i, answer := range answers {
		values[i] = p.scalar(cmp.Or(s.Items, s), answer)
	}
	return values
}

// scalar leaves as text what it cannot read, for the schema to refuse.
func (p property) scalar(s *jsonschema.Schema, answer string) any {
	if i := slices.IndexFunc(p.choices, func(c choice) bool { return c.Label == answer }); i >= 0 {
		return p.choices[i].value
	}
	if s.Type != "number" && s.Type != "integer" {
		return answer
	}
	if whole, err := strconv.ParseInt(strings.TrimSpace(answer), 10, 64); err == nil {
		return whole
	}
	var number *float64
	if json.Unmarshal([]byte(answer), &number) == nil && number != nil {
		return *number
	}
	return answer
}
