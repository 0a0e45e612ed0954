// Package flow runs flows, and carries them on after a crash.
package flow

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/flow/spec"
)

// Group is that of the sessions of flows.
const Group = "flow"

// An Engine runs flows in a runtime. It holds nothing of its own, and needs no closing.
type Engine struct{ rt *reins.Runtime }

// New returns the engine of a runtime.
func New(rt *reins.Runtime) *Engine { return &Engine{rt} }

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
}

// ResumeOptions describe a resume.
type ResumeOptions struct {
	Wait bool
	// Rerun runs again, unasked, the commands that were cut short.
	Rerun bool
	// Settings are laid over those of the start, as for a larger budget.
	Settings reins.Settings
}

// A Flow is one that was started.
type Flow struct {
	Session *reins.Session
	// Run is its latest start or resume.
	Run *reins.Run
}

// ID returns the id of the flow, which is that of its session.
func (f Flow) ID() string { return f.Session.ID() }

// Library returns the flows of a workspace.
func (e *Engine) Library(ctx context.Context, dir string) (spec.Library, error) {
	return spec.Library{}, errors.ErrUnsupported
}

// Check returns the error with which Start would refuse.
func (e *Engine) Check(ctx context.Context, opts Options) error { return errors.ErrUnsupported }

// Start returns once the flow is under way in this process.
func (e *Engine) Start(ctx context.Context, opts Options) (Flow, error) {
	return Flow{}, errors.ErrUnsupported
}

// Resume carries on a flow that is interrupted, failed or cancelled.
func (e *Engine) Resume(ctx context.Context, id string, opts ResumeOptions) (Flow, error) {
	return Flow{}, errors.ErrUnsupported
}

// ResumeInterrupted resumes every flow whose process ended first.
func (e *Engine) ResumeInterrupted(ctx context.Context) ([]Flow, error) { return nil, nil }

// Cancel stops a flow, whether or not a process is running it.
func (e *Engine) Cancel(ctx context.Context, id string) error { return errors.ErrUnsupported }

// List returns the flows that were started, the most recently active first.
func (e *Engine) List(ctx context.Context, q reins.Query) ([]Summary, error) {
	return nil, errors.ErrUnsupported
}

// Get returns the state of a flow.
func (e *Engine) Get(ctx context.Context, id string) (State, error) {
	return State{}, errors.ErrUnsupported
}
