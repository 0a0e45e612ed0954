package runner

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/expert"
)

// The modes of a run. Any other is one in which it only answers.
const (
	agentMode = "agent"
	planMode  = "plan"
)

// An Order is all that one run needs, as the process that submitted it worked
// it out. It waits in the store, and any owner can carry it out.
type Order struct {
	Harness string `json:"harness"`
	// Fingerprint is that of the harness and the hub as the submitter would start them.
	Fingerprint string `json:"fingerprint"`
	Model       string `json:"model,omitzero"`
	Effort      string `json:"effort,omitzero"`
	// Fallback are the harnesses that carry the run on if this one cannot.
	Fallback     []Standby `json:"fallback,omitzero"`
	WaitForReset bool      `json:"wait_for_reset,omitzero"`

	// Rights are those of agent mode. Any other mode is read-only.
	Rights
	Mode string `json:"mode"`
	// Attended are the kinds of request that somebody will answer: from any
	// process if Wait is set, and otherwise by the submitter's callbacks.
	Attended    []event.RequestKind `json:"attended,omitzero"`
	Wait        bool                `json:"wait,omitzero"`
	Raw         bool                `json:"raw,omitzero"`
	NativeTools bool                `json:"native_tools,omitzero"`
	// MCP are the session's own servers.
	MCP map[string]config.MCP `json:"mcp,omitzero"`

	Role Role `json:"role,omitzero"`
	// Pinned definitions come before those in files. Teams are those that the run
	// is part of, the outermost first. Subagents inherit both.
	Pinned expert.Set `json:"pinned,omitzero"`
	Teams  []string   `json:"teams,omitzero"`

	Instructions string             `json:"instructions,omitzero"`
	Text         string             `json:"text,omitzero"`
	Attachments  []event.Attachment `json:"attachments,omitzero"`
	Schema       json.RawMessage    `json:"schema,omitzero"`
	TimeoutNS    int64              `json:"timeout_ns,omitzero"`
	// MaxCost and MaxTokens bound the run together with its subagents.
	MaxCost   float64 `json:"max_cost,omitzero"`
	MaxTokens int64   `json:"max_tokens,omitzero"`
	// Compact is set for a run that has no prompt, and shortens the history.
	Compact bool `json:"compact,omitzero"`
	// Score names the [Score] of a conducted run, which only its submitter has.
	// The harness is then the one that its subagents get, and may be empty.
	Score string `json:"score,omitzero"`
	// Fleeting is set for a message that joins a run in progress, or else is dropped.
	Fleeting bool `json:"fleeting,omitzero"`
	// Resumed is set if an earlier run with this prompt was cut short.
	Resumed bool `json:"resumed,omitzero"`

	// A subagent's order names the run and the call that gave it, and the
	// session at the top of the tree.
	Parent event.Parent `json:"parent,omitzero"`
	Call   string       `json:"call,omitzero"`
	Root   string       `json:"root,omitzero"`
	// ParentHarness is that run's. It counts only while the order is being made.
	ParentHarness string `json:"-"`
}

// inForce returns o with the rights that its mode leaves.
func (o Order) inForce() Order {
	switch {
	case o.Mode == agentMode:
	case o.Role.SetsMode:
		o.Rights = o.Narrowed()
	default:
		o.Rights = o.readOnly()
	}
	return o
}

// root returns the session at the top of the tree, which holds its grants.
func (o Order) root(session string) string { return cmp.Or(o.Root, session) }

// isCommand reports whether the prompt is a slash command of the harness's.
func (o Order) isCommand() bool {
	return IsCommand(o.Text) && o.Schema == nil && len(o.Attachments) == 0 && o.Root == ""
}

// guidance returns what the model is told with this prompt alone.
func (o Order) guidance(hasHub bool) string {
	const subagent = "You are a subagent, and the prompt is from another agent. Your last message is all that it will see."
	switch {
	case o.Resumed:
		return subagent + " You were given this prompt before, and were interrupted. See what is done already, and do only the rest."
	case o.Root != "":
		return subagent
	case o.Mode == agentMode:
		return ""
	case o.Mode != planMode:
		return "For this prompt, only answer. Change nothing."
	case hasHub && slices.Contains(o.Attended, event.Plan):
		return "For this prompt, look into the task and put a plan to the user with plan_propose. Change nothing."
	}
	return "For this prompt, look into the task and answer with a plan. Change nothing."
}
