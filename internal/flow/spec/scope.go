package spec

import (
	"encoding/json"
	"strings"
)

// A Status is how a step ended.
type Status string

// The ends of a step.
const (
	Completed Status = "completed"
	Failed    Status = "failed"
	Skipped   Status = "skipped"
)

// A Result is what a step leaves for the expressions of later ones. The zero
// Result reads as a step that was skipped.
type Result struct {
	Status Status `json:"status"`
	// Error says why it failed.
	Error string `json:"error,omitzero"`
	// Text is a turn's answer, all that a command printed, the reason that a person
	// gave, or a flow's output as text.
	Text string `json:"text,omitzero"`
	// Output is the value that fits the step's schema, or a flow's output.
	Output json.RawMessage `json:"output,omitzero"`
	// Dir is where it worked.
	Dir string `json:"dir,omitzero"`
	// Agent names a turn's session, for a step that continues it.
	Agent string `json:"agent,omitzero"`

	ExitCode int    `json:"exit_code,omitzero"`
	Stdout   string `json:"stdout,omitzero"`
	Stderr   string `json:"stderr,omitzero"`

	// Steps are those of a group, in its last round.
	Steps  map[string]Result `json:"steps,omitzero"`
	Rounds int               `json:"rounds,omitzero"`

	// Items are the results of a for-each, in the order of its list. Each has its Item.
	Items []Result `json:"items,omitzero"`
	Item  any      `json:"item,omitzero"`
}

// A Scope is what expressions can see. Evaluation only reads it.
type Scope struct {
	Inputs map[string]any
	// Steps has the steps that have ended, by id: those beside the step, and those
	// beside each group around it.
	Steps map[string]Result

	// Round counts from 1, and Previous has the steps of the round before, in the innermost loop.
	Round    int
	Previous map[string]Result

	// Item, and its Index from 0, are of the innermost for-each.
	Item  any
	Index int
}

// Find returns the result that [Step.In] or [Step.Continue] names. It is zero if
// that step has not run.
func (s Scope) Find(path string) Result {
	found := Result{Steps: s.Steps}
	for id := range strings.SplitSeq(path, ".") {
		found = found.Steps[id]
	}
	return found
}
