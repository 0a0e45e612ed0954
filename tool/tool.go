// Package tool defines tools that every harness can call through the hub.
package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"sync"

	"github.com/reins/reins/internal/shape"
)

// A Tool is a function of this process that a model can call.
type Tool struct {
	// Name has the form area_verb, such as "ticket_close".
	Name string
	// Description is what the model searches and reads to choose the tool.
	Description string
	// Schema is the JSON Schema of the arguments, which are checked against it.
	Schema json.RawMessage
	// ReadOnly promises that a call changes nothing. It then goes ahead unasked
	// in every mode, and beside other calls. Any other tool is of kind "other".
	ReadOnly bool
	// Handler may be called concurrently. Its context ends with the run, or when
	// the call is withdrawn. An error is shown to the model, and the run goes on.
	Handler func(context.Context, Call) (Result, error)

	// err is why New could not finish the tool.
	err error
}

// A Call is one use of a tool.
type Call struct {
	// ID is that of the call's events.
	ID           string
	Session, Run string
	// Dir is the session's workspace.
	Dir string
	// Args is a JSON object.
	Args json.RawMessage
}

// A Result is what the model gets back.
type Result struct {
	Text string
	// Files are kept as artifacts of the run. The model sees those that are images.
	Files []File
}

// A File is something that a tool made.
type File struct {
	Name string
	// MediaType is worked out from the data if it is empty.
	MediaType string
	Data      []byte
}

// What every harness carries unharmed.
const (
	maxName        = 40
	maxDescription = 2048
	maxSchema      = 5000
)

var namePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z][a-z0-9]*(_[a-z0-9]+)+$`) })

// Check returns why some harness could not carry t, or nil.
func (t Tool) Check() error {
	if err := t.check(); err != nil {
		return fmt.Errorf("tool %q: %w", t.Name, err)
	}
	return nil
}

func (t Tool) check() error {
	switch {
	case t.err != nil:
		return t.err
	case !namePattern().MatchString(t.Name):
		return errors.New(`name it area_verb in lower-case letters and digits, such as "ticket_close"`)
	case len(t.Name) > maxName:
		return fmt.Errorf("the name is over the limit of %d characters; shorten it", maxName)
	case t.Description == "":
		return errors.New("it has no description; say what it does, so that a model can find it")
	case len(t.Description) > maxDescription:
		return fmt.Errorf("the description is over the limit of %d bytes; move the details to a skill", maxDescription)
	case len(t.Schema) > maxSchema:
		return fmt.Errorf("the schema is over the limit of %d bytes; split the tool", maxSchema)
	case t.Handler == nil:
		return errors.New("it has no handler")
	case !plainObject(t.Schema):
		return errors.New(`the root of the schema must be {"type": "object"} with no $ref, anyOf, oneOf, allOf, not or enum; take a struct`)
	}
	_, err := shape.Compile(t.Schema)
	return err
}

func plainObject(schema json.RawMessage) bool {
	var root map[string]any
	if json.Unmarshal(schema, &root) != nil {
		return false
	}
	for _, keyword := range []string{"$ref", "anyOf", "oneOf", "allOf", "not", "enum"} {
		if root[keyword] != nil {
			return false
		}
	}
	return root["type"] == "object"
}
