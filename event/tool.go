package event

import "encoding/json"

// A Kind sorts tool calls by their effect. Permissions are decided by kind.
type Kind string

// The kinds of tool call.
const (
	Read  Kind = "read"
	Edit  Kind = "edit"
	Shell Kind = "shell"
	Fetch Kind = "fetch"
	Other Kind = "other"
)

// A Tool describes one tool call, as far as it is known.
type Tool struct {
	ID   string `json:"id"`
	Kind Kind   `json:"kind"`
	// Name is the harness's name for the tool, or ours for one of the hub's.
	Name string `json:"name"`
	// Title is a one-line description, where the harness gives one.
	Title string          `json:"title,omitzero"`
	Input json.RawMessage `json:"input,omitzero"`

	// Command is what a shell call runs, as the model wrote it.
	Command string `json:"command,omitzero"`
	// Paths are the files or folders that a read or an edit touches.
	Paths []string `json:"paths,omitzero"`
	// URL is what a fetch asks for.
	URL string `json:"url,omitzero"`
	// Diff is an edit's change in unified form.
	Diff string `json:"diff,omitzero"`

	// Output is the result, or the reason for failure.
	Output   string `json:"output,omitzero"`
	ExitCode *int   `json:"exit_code,omitzero"`
}

// ToolStarted opens a tool call.
type ToolStarted Tool

// ToolDelta is the next piece of a running tool's output.
type ToolDelta struct {
	ID     string `json:"id"`
	Output string `json:"output"`
}

// ToolCompleted closes a call that succeeded. It repeats all that
// [ToolStarted] said but the input.
type ToolCompleted Tool

// ToolFailed closes a call that was denied, cut short or failed, as a command
// does by a non-zero exit. It repeats all that [ToolStarted] said but the input.
type ToolFailed Tool

// ArtifactCreated says that a tool or the model made an image or a file, of which
// the store has a copy.
type ArtifactCreated struct {
	File Attachment `json:"file"`
	// Call is the id of the tool call that made it, if one did.
	Call string `json:"call,omitzero"`
}

func (ArtifactCreated) Type() string { return "artifact.created" }
func (ToolStarted) Type() string     { return "tool.started" }
func (ToolDelta) Type() string       { return "tool.delta" }
func (ToolCompleted) Type() string   { return "tool.completed" }
func (ToolFailed) Type() string      { return "tool.failed" }
