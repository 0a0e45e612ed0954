// Package spec is the language of flow files. It finds them, checks them, and
// evaluates their expressions; it runs nothing.
//
// A [Flow] that has been loaded has passed every check, and never changes.
package spec

import (
	"encoding/json"
	"iter"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/shape"
)

// A Flow is one flow file.
type Flow struct {
	Source
	Description string
	Inputs      []*Input
	// Steps are in an order that puts each after those it needs, and is otherwise the file's.
	Steps []*Step
	// Output, unless nil, is evaluated when all steps have ended.
	Output *Value

	Worktree bool
	// Labels are those that its node must have, in a cluster.
	Labels []string
	// Concurrency is how many turns and commands may run at once. Zero leaves it to the caller.
	Concurrency int
	Timeout     time.Duration
	Budget      Budget
}

// A Budget limits what agents may use. Zero is no limit.
type Budget struct {
	USD    float64
	Tokens int64
}

// A Kind is what a step does.
type Kind = event.StepKind

// The kinds of step.
const (
	Turn     = event.StepTurn
	Command  = event.StepCommand
	Approval = event.StepApproval
	Call     = event.StepFlow
	Group    = event.StepGroup
)

// A Step is a node of a flow's graph.
type Step struct {
	// ID is unique in its file, and has only ASCII letters, digits and underscores.
	ID          string
	Line        int
	Kind        Kind
	Description string
	// Project is that of its file's [Source].
	Project bool
	// Needs are the ids of steps beside this one.
	Needs []string

	// If is evaluated once, before ForEach. Nil holds.
	If *Value
	// ForEach, unless nil, gives the items for each of which the step is done.
	ForEach *Value
	// Concurrency, unless zero, is how many items may be under way at once.
	Concurrency int
	// Retries, Timeout and Budget hold for each item. Timeout holds for each attempt.
	Retries int
	Timeout time.Duration
	Budget  Budget
	// AllowFailure lets the flow go on when the step has failed.
	AllowFailure bool

	// Worktree gives a turn a worktree of its own.
	Worktree bool
	// In names, for [Scope.Find], the step in whose directory this one works.
	In string

	// For a turn. With none of the first three, it is the default harness's.
	Expert, Team, Harness string
	Model, Effort         string
	Permission            driver.Permission
	// Continue names, for [Scope.Find], the turn whose session this one goes on in.
	// Expert and Team are then that turn's.
	Continue string
	// Fresh starts a new session in each round of a loop.
	Fresh bool
	// Prompt is what a turn is told, or an approval asks.
	Prompt *Value
	// Schema is what a turn's answer or a command's stdout must fit, if anything.
	Schema json.RawMessage

	// Rerun says that a command which was cut short may be run again unasked.
	Rerun bool

	// Flow is what a call runs, with the inputs of [Step.Arguments].
	Flow *Flow

	// Steps are a group's, ordered as [Flow.Steps].
	Steps []*Step
	// Loop, unless nil, repeats a group. A step never has both Loop and ForEach.
	Loop *Loop

	parent    *Step
	command   *command
	with      *Value
	hasOutput bool
	output    *valueType
	shape     *shape.Schema
}

// A Loop repeats a group's steps.
type Loop struct {
	// Until is evaluated after each round, in the scope of the round's steps.
	Until *Value
	// Max is evaluated before the first round, with [Value.Count].
	Max *Value
}

// All yields the steps of f, those in its groups, and those of the flows that it
// calls, each once and with the flow whose file it is in.
func (f *Flow) All() iter.Seq2[*Flow, *Step] {
	return func(yield func(*Flow, *Step) bool) {
		seen := map[*Flow]bool{}
		var walk func(*Flow, []*Step) bool
		walk = func(in *Flow, steps []*Step) bool {
			seen[in] = true
			for _, s := range steps {
				if !yield(in, s) || !walk(in, s.Steps) || s.Flow != nil && !seen[s.Flow] && !walk(s.Flow, s.Flow.Steps) {
					return false
				}
			}
			return true
		}
		walk(f, f.Steps)
	}
}
