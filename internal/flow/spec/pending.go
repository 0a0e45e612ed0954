package spec

import (
	"encoding/json"
	"errors"
)

// ErrNotFound means that no flow has a name.
var ErrNotFound = errors.New("there is no flow")

// A Source is the text of a flow file.
type Source struct {
	Name string `json:"name"`
	Path string `json:"path"`
	// Project is set unless the file is in the user's own directory of flows.
	Project bool   `json:"project,omitzero"`
	Text    string `json:"text"`
}

// A Library is where flows are found, and what they may name.
type Library struct {
	// Project and Home are directories of flow files. The project's win.
	Project, Home string
	// Expert, Team and Harness return why a name cannot be used. Nil accepts any.
	Expert, Team, Harness func(name string) error
}

// An Entry is a flow of a library. Err is why it cannot be loaded, if Flow is nil.
type Entry struct {
	Source
	Flow *Flow
	Err  error
}

// List returns the flows by name.
func (Library) List() ([]Entry, error) { return nil, errors.ErrUnsupported }

// Load returns the flow of that name, with all that it calls. The error is [ErrNotFound] or [Problems].
func (Library) Load(name string) (*Flow, error) { return nil, errors.ErrUnsupported }

// LoadFile is [Library.Load] for a file anywhere.
func (Library) LoadFile(path string) (*Flow, error) { return nil, errors.ErrUnsupported }

// IsPath reports whether a word of the command line is a file's path rather than a flow's name.
func IsPath(word string) bool { return false }

// Pinned is the text of a flow, followed by that of every flow it calls.
type Pinned []Source

// Pin returns f in a form that can be stored.
func (f *Flow) Pin() Pinned { return nil }

// Load returns the flow again, and reads no file.
func (Pinned) Load() (*Flow, error) { return nil, errors.ErrUnsupported }

// An Input is a value that a flow is started with.
type Input struct {
	Name        string
	Description string
	// Type is string, integer, number, boolean, array or object.
	Type string
	// Default is nil if the input must be given.
	Default json.RawMessage
	Schema  json.RawMessage
}

// ParseInputs makes a JSON object of NAME=VALUE words, for [Flow.Bind].
func (f *Flow) ParseInputs(words []string) (json.RawMessage, error) {
	return nil, errors.ErrUnsupported
}

// Bind checks a JSON object of inputs, and adds the defaults. Empty is {}.
func (f *Flow) Bind(inputs json.RawMessage) (map[string]any, error) {
	return nil, errors.ErrUnsupported
}

// A Value is a part of a file that may hold expressions. Its errors are a [Problem].
type Value struct{}

// String returns the value as it was written.
func (v *Value) String() string { return "" }

// Text evaluates v as text. Nil gives "".
func (v *Value) Text(Scope) (string, error) { return "", errors.ErrUnsupported }

// Holds evaluates a condition. Nil holds.
func (v *Value) Holds(Scope) (bool, error) { return false, errors.ErrUnsupported }

// List evaluates the items of a for-each.
func (v *Value) List(Scope) ([]any, error) { return nil, errors.ErrUnsupported }

// Count evaluates a whole number of at least 1.
func (v *Value) Count(Scope) (int, error) { return 0, errors.ErrUnsupported }

// Result evaluates a flow's output, as the result of a step that succeeded.
func (f *Flow) Result(Scope) (Result, error) { return Result{}, errors.ErrUnsupported }

// Arguments returns the bound inputs of the flow that s calls.
func (s *Step) Arguments(Scope) (map[string]any, error) { return nil, errors.ErrUnsupported }

// An Invocation is a command, ready to start with no shell.
type Invocation struct {
	Args []string
	// Env has NAME=VALUE, to add to the environment.
	Env   []string
	Stdin string
	// Dir is a relative path within the step's directory, or "".
	Dir string
}

// Invocation evaluates a command step.
func (s *Step) Invocation(Scope) (Invocation, error) { return Invocation{}, errors.ErrUnsupported }

// Argv returns a command's words as they were written.
func (s *Step) Argv() []string { return nil }

// Decode returns the output in what a command printed, or nil if s has no schema.
func (s *Step) Decode(stdout string) (json.RawMessage, error) { return nil, errors.ErrUnsupported }

type (
	command   struct{}
	valueType struct{}
)
