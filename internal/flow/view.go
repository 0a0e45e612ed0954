package flow

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/place"
)

// A view is a flow at one moment.
type view struct {
	session *reins.Session
	info    reins.SessionInfo
	plan    plan
	past    *history
	status  Status
	// run is the latest, which may not be in the log yet.
	run string
	// job is set while a cluster is to see the flow to its end.
	job *place.Job
}

func (e *Engine) look(ctx context.Context, s *reins.Session, p plan) (view, error) {
	return e.lookWith(ctx, s, p, func(ctx context.Context, v view) error { return v.read(ctx, 0) })
}

// read folds the log from after a Seq.
func (v view) read(ctx context.Context, after int64) error {
	for e, err := range v.session.Events(ctx, after) {
		if err == nil && e.Blob != "" {
			e, err = v.session.Expand(ctx, e)
		}
		if err != nil {
			return err
		}
		v.past.add(e)
	}
	return nil
}

// lookWith has fold read the log.
func (e *Engine) lookWith(ctx context.Context, s *reins.Session, p plan, fold func(context.Context, view) error) (v view, err error) {
	v = view{session: s, plan: p, past: newHistory()}
	var er errand
	if e.board != nil { // a flow ends before its job goes, so look in that order
		if v.job, err = e.board.Find(ctx, s.ID()); v.job != nil && err == nil {
			err = json.Unmarshal(v.job.Errand, &er)
		}
		if err != nil {
			return v, err
		}
	}
	if v.info, err = s.Info(ctx); err != nil {
		return v, err
	}
	// A run is in the log before it leaves the queue, so look in that order.
	pending, err := s.Pending(ctx)
	if err != nil {
		return v, err
	}
	if err := fold(ctx, v); err != nil {
		return v, err
	}
	v.status, v.run = v.past.status(), v.past.run
	if len(pending) > 0 {
		if _, logged := v.past.spent[pending[0].ID()]; !logged {
			v.status, v.run = Running, pending[0].ID()
		}
	}
	if v.job != nil && !er.due(v.past) {
		v.job = nil
	} else if v.job != nil && !v.status.Live() {
		v.status = Queued
	}
	return v, nil
}

func (v view) flow() Flow {
	if v.status == Queued || v.session == nil {
		return Flow{Session: v.session}
	}
	return Flow{Session: v.session, Run: v.session.Run(v.run)}
}

// summarizer returns a function that sums flows up. It looks at the nodes once at most.
func (e *Engine) summarizer(ctx context.Context) func(view) (Summary, error) {
	survey := sync.OnceValues(func() (place.Survey, error) { return e.board.Survey(ctx) })
	return func(v view) (Summary, error) {
		s := v.summary()
		if v.status != Queued {
			return s, nil
		}
		nodes, err := survey()
		if s.Node = ""; !v.job.Assigned {
			s.Reason = nodes.Reason(v.job.Needs)
		}
		return s, err
	}
}

func (v view) summary() Summary {
	s := Summary{
		ID: v.info.ID, Name: v.plan.Name, Dir: v.info.Dir, By: v.plan.By, Status: v.status, Run: v.run,
		Created: v.info.Created, Updated: v.info.Updated, Usage: v.past.usage(), Worktree: v.info.Worktree, LastSeq: v.past.seq,
		Node: v.past.node, Labels: v.plan.Labels,
	}
	if v.status == Failed {
		s.Code, s.Error, s.Final = v.past.failure.Code, v.past.failure.Message, v.past.failure.Final
	}
	return s
}

func (e *Engine) view(ctx context.Context, id string) (view, error) {
	s, p, err := e.find(ctx, id)
	if err != nil {
		return view{}, err
	}
	return e.look(ctx, s, p)
}

// Get returns the state of a flow.
func (e *Engine) Get(ctx context.Context, id string) (State, error) {
	v, err := e.view(ctx, id)
	if err != nil {
		return State{}, err
	}
	if v.past.graph == nil { // it has yet to begin
		f, err := v.plan.Files.Load()
		if err != nil {
			return State{}, err
		}
		v.past.graph = graph("", f.Steps)
	}
	s, err := e.summarizer(ctx)(v)
	return State{
		Summary: s, Description: v.plan.Description, Inputs: v.plan.Inputs,
		Text: v.past.result.Text, Output: v.past.result.Output, Steps: v.past.tree(),
	}, err
}
