// Package mandate is what passes between the core and the driver of a remote
// harness, whose gate is that of another Reins.
package mandate

import (
	"context"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// A Sink is what every [driver.Sink] of the core's also is.
type Sink interface {
	driver.Sink

	// Mandate returns what the run may do.
	Mandate() Mandate

	// Relay puts a request of another Reins to the person, as it is: that one's
	// gate has judged the call. It blocks as Authorize does, or until settled has
	// an answer that was given there. The core keeps any grant, for this harness
	// alone, so tell the other server "once".
	Relay(ctx context.Context, r event.RequestOpened, settled <-chan event.RequestResolved) event.RequestResolved
}

// A Mandate is all that a run may do, for the gate of another Reins to keep. Only
// that one sees the files, and so can judge a path.
type Mandate struct {
	Permission driver.Permission
	// Planning is set if the run is read-only until a plan is accepted, and has
	// Permission from then on.
	Planning bool
	// Allow holds the grants too. A rule about this workspace is given a second
	// time, in a form that starts from any workspace.
	Allow, Deny []string
	// Safe are the rules for commands that only look.
	Safe []string
	// Only are lists of patterns. A tool of the kind other must be on each.
	Only [][]string
	// Trust is set if the person trusts this run, whatever its project.
	Trust bool
	// BestEffort puts up with a promise that the harness cannot keep. NoLeaks
	// refuses one that edits or runs commands unasked, as nobody chose it.
	BestEffort, NoLeaks bool

	MaxCost          float64
	MaxTokens        int64
	NativeTools, Raw bool
}
