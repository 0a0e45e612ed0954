package tool

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"
)

// New returns a tool whose arguments are an In, which is a struct. A field's
// `jsonschema` tag is its description, and omitempty or omitzero makes it
// optional. An Out is given to the model as JSON, unless it is a string or a
// [Result]. If In has no schema, [Tool.Check] says so.
func New[In, Out any](name, description string, handler func(context.Context, Call, In) (Out, error)) Tool {
	t := Tool{Name: name, Description: description}
	t.Handler = func(ctx context.Context, call Call) (Result, error) {
		var in In
		if err := json.Unmarshal(call.Args, &in); err != nil {
			return Result{}, err
		}
		out, err := handler(ctx, call, in)
		if err != nil {
			return Result{}, err
		}
		return resultOf(out)
	}
	schema, err := jsonschema.For[In](nil)
	if err == nil {
		forbidNull(schema)
		t.Schema, err = json.Marshal(schema)
	}
	if err != nil {
		t.err = fmt.Errorf("its arguments have no JSON Schema: %w", err)
	}
	return t
}

// NewReadOnly is [New] for a tool that changes nothing; see [Tool.ReadOnly].
func NewReadOnly[In, Out any](name, description string, handler func(context.Context, Call, In) (Out, error)) Tool {
	t := New(name, description, handler)
	t.ReadOnly = true
	return t
}

// forbidNull gives slices and pointers one type, as some models take no more.
func forbidNull(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if len(s.Types) == 2 && s.Types[0] == "null" {
		s.Type, s.Types = s.Types[1], nil
	}
	forbidNull(s.Items)
	forbidNull(s.AdditionalProperties)
	for _, property := range s.Properties {
		forbidNull(property)
	}
}

func resultOf(out any) (Result, error) {
	switch out := out.(type) {
	case Result:
		return out, nil
	case string:
		return Result{Text: out}, nil
	}
	text, err := json.Marshal(out)
	return Result{Text: string(text)}, err
}
