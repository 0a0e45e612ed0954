package driver

import (
	"context"
	"encoding/json"
)

// A Forker can copy a native session. Without it, a fork gets a handover.
type Forker interface {
	// Fork is called in place of Open, and opens a copy of that native session.
	Fork(ctx context.Context, nativeID string) error
}

// A Steerer can add to a running turn. Without it, the message is queued.
type Steerer interface {
	// Steer runs concurrently with Prompt, which must not return until the
	// harness has dealt with the text. An error means that the text was not
	// delivered, as when the turn has just ended, and the core queues it.
	Steer(ctx context.Context, text string) error
}

// A Compactor can shorten its history. Without it, the core starts a new
// native session from a handover.
type Compactor interface {
	// Compact runs like a turn, and emits [event.ContextCompacted].
	Compact(ctx context.Context, s Sink) error
}

// An Injector takes history under real roles. Without it, history arrives as
// one fenced block in [Turn.Context].
type Injector interface {
	// Inject appends to the native session without calling a model. Roles
	// alternate, from a user message to an assistant message.
	Inject(ctx context.Context, history []Message) error
}

// A Message is one side of a past turn.
type Message struct {
	Assistant bool
	Text      string
}

// An Instructor can add to the harness's standing instructions. Without it,
// they precede the first prompt.
type Instructor interface {
	// Instruct is called before Open, with the same text for as long as the
	// native session lasts.
	Instruct(text string)
}

// An InstructionReader's harness loads instruction files by itself. The core
// passes on only the others, so that the model sees each once.
type InstructionReader interface {
	// InstructionFiles is called before Open, and returns the names, such as
	// "AGENTS.md", that the harness will load from the workspace and the
	// folders above it under this Config.
	InstructionFiles() []string
}

// A Shaper can make the model answer in a JSON Schema. Without it, the core
// asks in the prompt. Either way the core validates, and asks again.
type Shaper interface {
	// Shape is called before Open, and holds for every turn of the Conn. It
	// reports whether the harness can take this schema.
	Shape(schema json.RawMessage) bool
}

// A ModelLister knows which models its harness offers.
type ModelLister interface {
	// Models is called after Open.
	Models(ctx context.Context) ([]Model, error)
}

// A Model is one that a harness offers.
type Model struct {
	ID      string   `json:"id"`
	Name    string   `json:"name,omitzero"`
	Default bool     `json:"default,omitzero"`
	Efforts []string `json:"efforts,omitzero"`
}

// A Preparer needs things set up before Open.
type Preparer interface {
	// Steps are run along with the core's own, which prepare [MCP],
	// [Instructions] and [StructuredOutput].
	Steps() []Step
}
