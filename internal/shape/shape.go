// Package shape checks what a model writes against a JSON Schema.
package shape

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// A Schema is ready to check values.
type Schema struct{ resolved *jsonschema.Resolved }

// Compile reads a schema. It follows no reference that leads outside it.
func Compile(text []byte) (*Schema, error) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(text, &schema); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok { // which would spell out a type of Go's
			err = fmt.Errorf(`it has a misplaced %s; a schema is an object such as {"type":"object"}`, wrong.Value)
		}
		return nil, fmt.Errorf("the schema is not a JSON Schema: %w", err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return nil, fmt.Errorf("the schema cannot be used: %w", err)
	}
	return &Schema{resolved}, nil
}

// Check returns what keeps a decoded JSON value from fitting the schema.
func (s *Schema) Check(value any) error { return s.resolved.Validate(value) }

// Extract returns the value in an answer that fits the schema. Models wrap it
// in prose and code fences, however they are asked.
func (s *Schema) Extract(answer string) (json.RawMessage, error) {
	problem := errors.New("it holds no JSON")
	for _, candidate := range candidates(answer) {
		var value any
		if json.Unmarshal([]byte(candidate), &value) != nil {
			continue
		}
		if problem = s.Check(value); problem == nil {
			return json.RawMessage(strings.TrimSpace(candidate)), nil
		}
	}
	return nil, problem
}

// candidates returns the parts of an answer that may be the value. They never
// include a part of a well-formed value, which might fit by chance.
func candidates(answer string) []string {
	if json.Valid([]byte(answer)) {
		return []string{answer}
	}
	var found []string
	for i, piece := range strings.Split(answer, "```") {
		if _, code, ok := strings.Cut(piece, "\n"); ok && i%2 == 1 {
			found = append(found, code)
		}
	}
	if start, end := strings.IndexAny(answer, "{["), strings.LastIndexAny(answer, "}]"); 0 <= start && start < end {
		found = append(found, answer[start:end+1])
	}
	return found
}

// IsObject reports whether a schema is that of an object, as a tool's input must be.
func IsObject(schema []byte) bool {
	var root struct {
		Type string `json:"type"`
	}
	return json.Unmarshal(schema, &root) == nil && root.Type == "object"
}
