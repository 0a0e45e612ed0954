package spec

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/internal/shape"
)

// An Input is a value that a flow is started with.
type Input struct {
	Name        string
	Description string
	// Type is string, integer, number, boolean, array or object.
	Type string
	// Default is nil if the input must be given.
	Default json.RawMessage
	Schema  json.RawMessage

	typ   *valueType
	shape *shape.Schema
}

func (r *reader) inputs(n *node) (inputs []*Input) {
	if !r.expect("inputs", n, mapping) {
		return nil
	}
	for _, f := range n.fields {
		r.name("an input", f)
		in := &Input{Name: f.key}
		inputs = append(inputs, in)
		if in.Schema, in.shape, in.typ = r.schema(f.value); in.shape == nil {
			continue
		}
		if in.typ == nil {
			r.add(f.line, "input %s needs a type: one of %s", in.Name, strings.Join(typeNames, ", "))
			continue
		}
		var keywords map[string]json.RawMessage
		_ = json.Unmarshal(in.Schema, &keywords) // it has a type, so it is an object
		in.Type, in.Description, in.Default = in.typ.name, strings.TrimSpace(r.text(f.value, "description")), keywords["default"]
		if in.Default != nil {
			v, _ := decodeJSON(in.Default)
			if err := in.check(v); err != nil {
				r.add(f.value.get("default").line, "the default of %v", err)
			}
		}
	}
	return inputs
}

func (in *Input) check(v any) error {
	err := in.shape.Check(v)
	if err == nil {
		return nil
	}
	given := clip(string(mustJSON(v)))
	if _, isText := v.(string); isText && in.typ.choices != nil && !slices.Contains(in.typ.choices, v.(string)) {
		return fmt.Errorf("input %s cannot be %s%s", in.Name, given, suggest(v.(string), in.typ.choices))
	}
	return fmt.Errorf("input %s cannot be %s: %s", in.Name, given, strings.TrimPrefix(err.Error(), "validating root: "))
}

func (f *Flow) inputsType() *valueType {
	fields := make(map[string]*valueType, len(f.Inputs))
	for _, in := range f.Inputs {
		fields[in.Name] = in.typ
	}
	return objectOf(fields)
}

func (f *Flow) input(name string) (*Input, error) {
	if i := slices.IndexFunc(f.Inputs, func(in *Input) bool { return in.Name == name }); i >= 0 {
		return f.Inputs[i], nil
	}
	return nil, fmt.Errorf("flow %s has no input %.40q%s", f.Name, name, suggest(name, sortedKeys(f.inputsType().fields)))
}

// ParseInputs makes a JSON object of NAME=VALUE words, for [Flow.Bind]. An object
// is written as JSON, and an array as JSON or as one word for each item.
func (f *Flow) ParseInputs(words []string) (json.RawMessage, error) {
	values := map[string]any{}
	for _, word := range words {
		name, text, ok := strings.Cut(word, "=")
		if !ok {
			return nil, fmt.Errorf("%.40q is not an input: write NAME=VALUE", word)
		}
		in, err := f.input(name)
		if err != nil {
			return nil, err
		}
		earlier, repeated := values[name]
		if repeated && in.Type != "array" {
			return nil, fmt.Errorf("input %s is given twice: keep one", name)
		}
		v, err := parseWord(text, in.typ)
		if err != nil {
			return nil, fmt.Errorf("input %s %w", name, err)
		}
		if repeated {
			before, _ := asList(earlier)
			more, _ := asList(v)
			v = slices.Concat(before, more)
		}
		values[name] = v
	}
	return encodeJSON(values)
}

func parseWord(text string, t *valueType) (any, error) {
	switch {
	case t.is("array") && !strings.HasPrefix(strings.TrimSpace(text), "["):
		item, err := parseWord(text, t.items)
		return []any{item}, err
	case t.is("array") || t.is("object"):
		v, err := decodeJSON([]byte(text))
		if err != nil {
			return nil, fmt.Errorf("must be %s in JSON, and is %s: %w", t, clip(text), err)
		}
		return v, nil
	}
	v, ok := parseScalar(text, t)
	switch {
	case ok:
		return v, nil
	case t.is("boolean"):
		return nil, fmt.Errorf("must be true or false, and is %s", clip(text))
	}
	return nil, fmt.Errorf("must be %s, and is %s", t, clip(text))
}

// Bind checks a JSON object of inputs, and adds the defaults. Empty is {}.
func (f *Flow) Bind(inputs json.RawMessage) (map[string]any, error) {
	var decoded any
	var err error
	if len(inputs) > 0 {
		decoded, err = decodeJSON(inputs)
	}
	given, ok := decoded.(map[string]any)
	if err != nil || !ok && decoded != nil {
		return nil, fmt.Errorf(`the inputs of flow %s must be a JSON object, such as {"name": "value"}`, f.Name)
	}
	var faults []error
	for _, name := range sortedKeys(given) {
		_, err := f.input(name)
		faults = append(faults, err)
	}
	bound := make(map[string]any, len(f.Inputs))
	for _, in := range f.Inputs {
		v, ok := given[in.Name]
		switch {
		case ok:
			faults = append(faults, in.check(v))
		case in.Default != nil:
			v, _ = decodeJSON(in.Default)
		default:
			faults = append(faults, in.missing(f))
		}
		bound[in.Name] = v
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	return bound, nil
}

func (in *Input) missing(f *Flow) error {
	if in.Description != "" {
		return fmt.Errorf("flow %s needs the input %s: %s", f.Name, in.Name, in.Description)
	}
	return fmt.Errorf("flow %s needs the input %s, %s", f.Name, in.Name, in.typ)
}

// arguments reads the inputs that a step gives the flow it calls.
func (r *reader) arguments(s *Step, in *node, p place) *Value {
	with := &Value{at: r.at(s.Line), fields: map[string]*Value{}}
	n := in.get("with")
	if r.expect("with", n, mapping) {
		for _, f := range n.fields {
			with.fields[f.key] = r.argument(s.Flow, f, p)
		}
	}
	if s.Flow != nil {
		for _, input := range s.Flow.Inputs {
			if input.typ != nil && input.Default == nil && n.get(input.Name) == nil {
				r.add(in.get("flow").line, "flow %s needs the input %s: give it under with", s.Flow.Name, input.Name)
			}
		}
	}
	return with
}

func (r *reader) argument(callee *Flow, f field, p place) *Value {
	if callee == nil {
		return r.value(f.key, f.value, p, nil)
	}
	input, err := callee.input(f.key)
	if err != nil {
		r.add(f.line, "%v", err)
		return r.value(f.key, f.value, p, nil)
	}
	before := len(r.problems)
	v := r.value(f.key, f.value, p, input.typ)
	if len(r.problems) == before && input.typ != nil && !strings.Contains(v.source, opening) {
		constant, _ := v.eval(Scope{})
		if err := input.check(constant); err != nil {
			r.add(f.line, "%v", err)
		}
	}
	return v
}

// Arguments returns the bound inputs of the flow that s calls.
func (s *Step) Arguments(scope Scope) (map[string]any, error) {
	given, err := s.with.eval(scope)
	if err != nil {
		return nil, err
	}
	data, err := encodeJSON(given)
	if err != nil {
		return nil, s.with.at.saying("with: %v", err)
	}
	bound, err := s.Flow.Bind(data)
	if err != nil {
		return nil, s.with.at.saying("%v", err)
	}
	return bound, nil
}

// DecodeInputs makes a JSON object of a YAML or JSON file's text, for [Flow.Bind].
// The inputs' types say what is a number, so that a version 1.10 stays 1.10.
func (f *Flow) DecodeInputs(path, text string) (json.RawMessage, error) {
	if json.Valid([]byte(text)) && strings.HasPrefix(strings.TrimSpace(text), "{") {
		return json.RawMessage(text), nil
	}
	r := reader{report: report{path: path}}
	var inputs json.RawMessage
	if root := decodeYAML(text, &r.report); root != nil {
		inputs = r.literal("the file", root, f.inputsType())
	}
	if len(r.problems) > 0 {
		return nil, r.problems
	}
	return inputs, nil
}
