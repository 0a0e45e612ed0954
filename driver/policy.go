package driver

import (
	"slices"

	"github.com/reins/reins/event"
)

// A Permission is a promise about side effects, the same on every harness.
type Permission string

// The permission modes.
const (
	// Ask lets reads in the workspace go ahead. No edit, command or fetch
	// happens without an approval or an allow rule.
	Ask Permission = "ask"
	// Auto lets everything but deny rules go ahead.
	Auto Permission = "auto"
	// NoShell runs no command. Edits ask.
	NoShell Permission = "no-shell"
	// ReadOnly changes no file of the user's. A shell exists only inside an OS
	// read-only sandbox.
	ReadOnly Permission = "readonly"
)

// A Policy is what a driver needs in order to set its harness's levers. It
// decides no call: in every mode, each call goes to [Sink.Authorize], and each
// way around that goes to [Host.Disclose].
type Policy struct {
	Permission Permission
	// Dirs are the folders added to the workspace.
	Dirs []string
	// ReadDirs are further folders that may be read, such as the attachments'.
	ReadDirs []string
	// Denied lists the kinds that some deny rule is about.
	Denied []event.Kind
}

// Denies reports whether some deny rule is about calls of that kind.
func (p Policy) Denies(k event.Kind) bool { return slices.Contains(p.Denied, k) }

// An Action is a tool call that has not yet had its effect. Give the Command,
// Paths or URL that its kind has: without them, no allow pattern matches it and
// every deny pattern of its kind does.
type Action struct {
	event.Tool
	// Dir is what relative paths start from; empty means the workspace.
	Dir string
	// Sandboxed is set for a command that will run in an OS read-only sandbox.
	Sandboxed bool
	// Inert is set for a call of kind [event.Other] that acts only within the
	// harness, as when it keeps a plan or starts a subagent whose own calls are
	// decided in turn. It goes ahead in every mode, unless a deny rule is about it.
	Inert bool
}

// A Verdict decides an [Action]. The zero value denies.
type Verdict struct {
	Allow bool
	// Reason is for the model to read after a denial.
	Reason string
}

// A Leak is a way in which a harness acts unasked.
type Leak struct {
	// Kinds are the calls that can get past the gate.
	Kinds []event.Kind
	// Programs narrows a leak of shell commands to these, which only look.
	Programs []string
	// Reason completes a sentence that begins with the harness's name, such as
	// "runs ls and cat without asking".
	Reason string
}
