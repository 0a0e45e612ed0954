package reinstest

import (
	"slices"
	"strings"
	"time"
)

// Alone keeps a failure to the harness that meets it: the script goes on for
// any other, as after a failover. It lasts until [Server.Reset], or until its
// [Step.RetryAfter] has passed. Harnesses are told apart by API, key and the
// name in User-Agent. Alone panics if the step is no failure.
func (s Step) Alone() Step {
	if s.failure == nil {
		panic("reinstest: Alone is for a failure")
	}
	s.alone, s.repeats = true, false
	return s
}

type caller struct{ api, key, program string }

func (r *request) caller() caller {
	program, _, _ := strings.Cut(r.Header.Get("User-Agent"), "/")
	return caller{r.API, r.APIKey, program}
}

// An outage is a failure that one harness has met alone.
type outage struct {
	caller caller
	prompt string // of the request that met it
	step   Step
	ends   time.Time // or never, if zero
}

// A sequel is what a prompt asks for after a failure that is met alone.
type sequel struct {
	prompt string
	steps  []Step
}

type outages []outage

// begin notes that r has met step.
func (all *outages) begin(r *request, step Step) {
	o := outage{caller: r.caller(), prompt: r.Prompt, step: step}
	if wait := step.failure.wait; wait > 0 {
		o.ends = time.Now().Add(wait)
	}
	*all = append(*all, o)
}

// failing returns the failure that r's harness is still in. One that a prompt
// asked for lasts only while that is the prompt.
func (all outages) failing(r *request) (Step, bool) {
	for _, o := range all {
		switch {
		case o.caller != r.caller(), o.step.sequel != nil && o.prompt != r.Prompt:
		case o.ends.IsZero():
			return o.step, true
		case time.Now().Before(o.ends):
			return o.step.RetryAfter(time.Until(o.ends)), true
		}
	}
	return Step{}, false
}

// takeOver returns the next step of a prompt that an outage cut short, if r
// holds that prompt anywhere: a handover may have put it among the history.
func (all *outages) takeOver(r *request) (Step, bool) {
	for i, o := range slices.Backward(*all) {
		left := o.step.sequel
		if left == nil || r.Count(left.prompt) == 0 {
			continue
		}
		step := Say("I have taken over, and nothing is left to do.")
		if len(left.steps) > 0 {
			step, left.steps = left.steps[0], left.steps[1:]
		} else if results := r.Results(); len(results) > 0 {
			step = Say(closing(results))
		}
		if step.alone {
			step.sequel = left
		}
		if len(step.intents) == 0 {
			*all = slices.Delete(*all, i, i+1)
		}
		return step, true
	}
	return Step{}, false
}
