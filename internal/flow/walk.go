package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/flow/spec"
)

// The walk's functions return an outcome for what has ended, a failure included, and
// an error for what was stopped before its end.

// errHalted stops a step because another has failed.
var errHalted = errors.New("another step has failed")

// A frame is a step's place in the flow, with all that it inherits from those around it.
type frame struct {
	event.StepPlace
	scope spec.Scope
	// agent is the path without its rounds, so that a turn keeps its session through them.
	agent string
	dir   string
	// fresh is set if dir is another in each round, so that no session can be kept.
	fresh bool
	// slots are those of each flow around it, the innermost first.
	slots   []chan struct{}
	budgets []budget

	// open ends by halt, at a failure: nothing new starts then. Both reach as far
	// as the nearest step that is allowed to fail, if tolerant says that there is one.
	open     context.Context
	halt     context.CancelFunc
	tolerant bool
}

func (f frame) stopped(ctx context.Context) error {
	if ctx.Err() == nil && f.open.Err() != nil {
		return errHalted
	}
	return ctx.Err()
}

func (f frame) inner(s *spec.Step) frame {
	f.StepPlace = event.StepPlace{Path: join(f.Path, s.ID), Parent: f.Path, Step: join(f.Step, s.ID), Kind: s.Kind}
	f.agent = join(f.agent, s.ID)
	return f
}

// seeing returns f's scope with the results of more steps.
func (f frame) seeing(results map[string]spec.Result) spec.Scope {
	scope := f.scope
	scope.Steps = make(map[string]spec.Result, len(f.scope.Steps)+len(results))
	maps.Copy(scope.Steps, f.scope.Steps)
	maps.Copy(scope.Steps, results)
	return scope
}

func (r *runner) flow(ctx context.Context, f frame, file *spec.Flow, inputs map[string]any) (outcome, error) {
	f.scope = spec.Scope{Inputs: inputs}
	o, err := r.steps(ctx, f, file.Steps)
	if err != nil || o.Status == spec.Failed {
		o.Steps = nil
		return o, err
	}
	if o.Result, err = file.Result(f.seeing(o.Steps)); err != nil {
		return refused(err), nil
	}
	return o, nil
}

// steps runs each step as soon as those that it needs have ended.
func (r *runner) steps(ctx context.Context, f frame, steps []*spec.Step) (outcome, error) {
	type end struct {
		step *spec.Step
		outcome
		err error
	}
	ends, running := make(chan end), 0
	whole := succeeded()
	whole.Steps = map[string]spec.Result{}
	unmet := func(id string) bool { _, ended := whole.Steps[id]; return !ended }
	var stop error
	for waiting := slices.Clone(steps); ; running-- {
		waiting = slices.DeleteFunc(waiting, func(s *spec.Step) bool {
			if stop != nil || whole.Status == spec.Failed || slices.ContainsFunc(s.Needs, unmet) {
				return false
			}
			in := f.inner(s)
			in.scope = f.seeing(whole.Steps)
			running++
			go func() {
				o, err := r.step(ctx, in, s)
				ends <- end{s, o, err}
			}()
			return true
		})
		if running == 0 {
			return conclude(whole, stop)
		}
		e := <-ends
		if e.err != nil {
			stop = graver(stop, e.err)
			continue
		}
		if whole.Steps[e.step.ID] = e.Result; !e.step.AllowFailure {
			whole.inherit(e.outcome)
		}
	}
}

func graver(a, b error) error {
	if a == nil || errors.Is(a, errHalted) {
		return cmp.Or(b, a)
	}
	return a
}

// conclude gives a failure, rather than the halt that came of it.
func conclude(o outcome, stop error) (outcome, error) {
	if o.Status == spec.Failed && errors.Is(stop, errHalted) {
		stop = nil
	}
	return o, stop
}

func (r *runner) step(ctx context.Context, f frame, s *spec.Step) (o outcome, err error) {
	if err := f.stopped(ctx); err != nil {
		return o, err
	}
	switch holds, misfit := s.If.Holds(f.scope); {
	case misfit != nil:
		o, err = r.refuse(f, misfit)
	case !holds:
		o.Status = spec.Skipped
		err = r.reportOnce(f.StepPlace, 0, o)
	case s.ForEach != nil:
		f.tolerant = f.tolerant || s.AllowFailure
		o, err = r.holder(f, func() (outcome, error) { return r.items(ctx, f, s) })
	default:
		o, err = r.once(ctx, f, s)
	}
	f.settle(s, o, err)
	return o, err
}

// settle halts the steps around one that they cannot go on from.
func (f frame) settle(s *spec.Step, o outcome, err error) {
	if err == nil && o.Status == spec.Failed && !s.AllowFailure || err != nil && !errors.Is(err, errHalted) {
		f.halt()
	}
}

// refuse fails a step that cannot begin.
func (r *runner) refuse(f frame, why error) (outcome, error) {
	o := refused(why)
	o.At = f.Path
	return o, r.report(f.StepPlace, 0, o)
}

// once does a step, or one item of it.
func (r *runner) once(ctx context.Context, f frame, s *spec.Step) (outcome, error) {
	if s.AllowFailure {
		f.tolerant = true
		f.open, f.halt = context.WithCancel(f.open)
		defer f.halt()
	}
	if s.In != "" {
		host := f.scope.Find(s.In)
		if host.Dir == "" {
			return r.refuse(f, fmt.Errorf("it works in the worktree of step %s, which has not run", s.In))
		}
		f.dir, f.fresh = host.Dir, strings.Contains(host.Agent, "#")
	}
	f = f.limited(s.Budget)
	switch s.Kind {
	case spec.Turn:
		return r.turn(ctx, f, s)
	case spec.Command:
		return r.command(ctx, f, s)
	case spec.Approval:
		return r.approval(ctx, f, s)
	}
	return r.holder(f, func() (outcome, error) {
		return r.timed(ctx, f.Path, s.Timeout, func(ctx context.Context) (outcome, error) {
			switch {
			case s.Kind == spec.Call:
				return r.call(ctx, f, s)
			case s.Loop != nil:
				return r.rounds(ctx, f, s)
			}
			return r.steps(ctx, f, s.Steps)
		})
	})
}

// holder does a step, round or item that holds others. Once the flow can go on from
// it, it is not walked again: what its steps did depended on their timing.
func (r *runner) holder(f frame, walk func() (outcome, error)) (outcome, error) {
	if o, ok, err := r.recall(f.Path); ok {
		return o, errors.Join(err, r.reportOnce(f.StepPlace, 0, o))
	}
	if err := r.Record(event.StepStarted{StepPlace: f.StepPlace}); err != nil {
		return outcome{}, err
	}
	o, err := walk()
	if err != nil {
		return o, err
	}
	if o.Status == spec.Failed {
		o.At = cmp.Or(o.At, f.Path)
	}
	if o.Status != spec.Failed || f.tolerant {
		if o, err = r.durably(f.Path, func() (outcome, error) { return o, nil }); err != nil {
			return o, err
		}
	}
	return o, r.report(f.StepPlace, 0, o)
}

func (r *runner) call(ctx context.Context, f frame, s *spec.Step) (outcome, error) {
	inputs, err := s.Arguments(f.scope)
	if err != nil {
		return refused(err), nil
	}
	if n := s.Flow.Concurrency; n > 0 {
		f.slots = append([]chan struct{}{make(chan struct{}, n)}, f.slots...)
	}
	return r.timed(ctx, f.Path, s.Flow.Timeout, func(ctx context.Context) (outcome, error) {
		return r.flow(ctx, f.limited(s.Flow.Budget), s.Flow, inputs)
	})
}
