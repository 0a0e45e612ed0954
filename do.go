package reins

import (
	"context"
	"encoding/json"

	"github.com/google/jsonschema-go/jsonschema"
)

// Do submits a prompt and waits for its result. If ctx ends first, the run is
// cancelled.
func (s *Session) Do(ctx context.Context, p Prompt) (Result, error) {
	run, err := s.Submit(ctx, p)
	if err != nil {
		return Result{}, err
	}
	result, err := run.Result(ctx)
	if err != nil && ctx.Err() != nil {
		_ = run.Cancel(context.WithoutCancel(ctx)) // the context's error says more
	}
	return result, err
}

// Typed is [Session.Do] for an answer of type T. Unless the prompt has a schema,
// it gets that of T, in which a field's `jsonschema` tag is its description.
func Typed[T any](ctx context.Context, s *Session, p Prompt) (value T, err error) {
	if len(p.Schema) == 0 {
		schema, err := jsonschema.For[T](nil)
		if err == nil {
			p.Schema, err = json.Marshal(schema)
		}
		if err != nil {
			return value, invalid("%T has no JSON Schema: %w", value, err)
		}
	}
	result, err := s.Do(ctx, p)
	if err != nil {
		return value, err
	}
	err = json.Unmarshal(result.Output, &value)
	return value, err
}
