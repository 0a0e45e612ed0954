// Package flow runs flows, and carries them on after a crash.
//
// A flow is a session, and each start or resume is a conducted run of it. The run
// walks the pinned definition from the top, and takes from the journal whatever has
// been done already. All that is shown of a flow is folded from the session's log.
package flow

import (
	"encoding/json"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/flow/spec"
	"github.com/reins/reins/internal/place"
)

// Group is that of the sessions of flows.
const Group = "flow"

// An Engine runs flows in a runtime. It holds nothing of its own, and needs no closing.
type Engine struct {
	rt *reins.Runtime
	// board is nil unless the database is shared. Flows then run on the nodes that take them.
	board *place.Board
}

// New returns the engine of a runtime.
func New(rt *reins.Runtime) *Engine { return &Engine{rt, place.Of(rt)} }

// Options describe the start of a flow.
type Options struct {
	// Name is that of a flow of the workspace's library. Flow, unless nil, is run instead.
	Name string
	Flow *spec.Flow
	Dir  string
	// Inputs are a JSON object.
	Inputs json.RawMessage
	// Settings are the most that its steps may do, and name the harness of those that name none.
	Settings reins.Settings
	Worktree bool
	// Wait leaves the requests of agents open when the runtime has nobody to ask.
	// An approval step waits in any case.
	Wait bool
	// Key, if given, makes the start safe to repeat: it gives the same flow in any process.
	Key string
	// By says who started it.
	By string
	// Labels are those that its node must have, beside those of its file.
	Labels []string
	// Here is as for a resume.
	Here bool
}

// ResumeOptions describe a resume.
type ResumeOptions struct {
	Wait bool
	// Rerun runs again, unasked, the commands that were cut short.
	Rerun bool
	// Settings are laid over those of the start, and stay. A limit on cost or
	// tokens replaces the flow's budget.
	Settings reins.Settings
	// Here runs it in this process although the database is shared, unless it
	// needs a label, or a harness, a folder or a worktree that is elsewhere.
	Here bool
}

// A Flow is one that was started.
type Flow struct {
	Session *reins.Session
	// Run is its latest start or resume. It is nil if the flow has been queued; see [Engine.Await].
	Run *reins.Run
	// settled, unless nil, is closed when a cluster has been told of the run's end.
	settled <-chan struct{}
}

// Settle is for a process that has seen the run end, and is about to close its runtime.
func (f Flow) Settle() {
	if f.settled != nil {
		<-f.settled
	}
}

// ID returns the id of the flow, which is that of its session.
func (f Flow) ID() string { return f.Session.ID() }
