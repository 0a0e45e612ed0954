package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/flow"
	"github.com/reins/reins/internal/flow/spec"
	"github.com/reins/reins/internal/place"
	"github.com/reins/reins/internal/rehearsal"
)

const flowRunPath = "/v1/flow-runs/{id}"

func (s *Server) flowRoutes() {
	g := group{s, "flows"}
	answer(g, route{id: "listFlows", pattern: "GET /v1/flows", summary: "List a workspace's flows, with their inputs or their problems"}, s.listFlows)
	answer(g, route{id: "listFlowRuns", pattern: "GET /v1/flow-runs", summary: "List the runs of flows, the most recently active first"}, s.listFlowRuns)
	answer(g, route{id: "startFlow", pattern: "POST /v1/flow-runs", summary: "Start a flow", status: http.StatusCreated, limit: maxPromptBody}, s.startFlow)
	answer(g, route{id: "getFlowRun", pattern: "GET " + flowRunPath, summary: "Describe a run of a flow, with its steps"},
		func(ctx context.Context, in *FlowRef) (flow.State, error) { return s.flows.Get(ctx, in.ID) })
	answer(g, route{
		id: "resumeFlow", pattern: "POST " + flowRunPath + "/resume", summary: "Carry on a flow that failed, was cancelled or was interrupted",
		status: http.StatusAccepted,
	}, s.resumeFlow)
	act(g, route{id: "cancelFlow", pattern: "POST " + flowRunPath + "/cancel", summary: "Stop a flow"},
		func(ctx context.Context, in *FlowRef) error { return s.flows.Cancel(ctx, in.ID) })
}

// A FlowRef is the part of an input that names a run of a flow.
type FlowRef struct {
	ID string `path:"id" doc:"The id of the flow's session."`
}

func (s *Server) listFlows(ctx context.Context, in *Workspace) (list rest.List[rest.FlowFile], err error) {
	dir, err := folder(in.Dir)
	if err != nil {
		return list, err
	}
	library, err := s.flows.Library(ctx, dir)
	if err != nil {
		return list, err
	}
	_, trusted, err := s.Runtime.Trusted(ctx, dir)
	if err != nil {
		return list, err
	}
	entries, err := library.List()
	return whole(each(entries, func(e spec.Entry) rest.FlowFile { return wireFlowFile(e, trusted) }), err)
}

func wireFlowFile(e spec.Entry, trusted bool) rest.FlowFile {
	file := rest.FlowFile{Name: e.Name, Path: e.Path, Project: e.Project}
	if e.Flow == nil {
		problems, ok := errors.AsType[spec.Problems](e.Err)
		if !ok {
			problems = spec.Problems{{Path: e.Path, Line: 1, Message: e.Err.Error()}}
		}
		file.Problems = each(problems, func(p spec.Problem) rest.FlowProblem { return rest.FlowProblem(p) })
		return file
	}
	file.Description, file.Worktree, file.Labels = e.Flow.Description, e.Flow.Worktree, e.Flow.Labels
	file.Inputs = each(e.Flow.Inputs, func(in *spec.Input) rest.FlowInput {
		var schema struct{ Enum []json.RawMessage }
		_ = json.Unmarshal(in.Schema, &schema) // an input may have none
		return rest.FlowInput{
			Name: in.Name, Description: in.Description, Type: in.Type,
			Required: in.Default == nil, Default: in.Default, Choices: schema.Enum, Schema: in.Schema,
		}
	})
	for in, step := range e.Flow.All() {
		file.NeedsTrust = file.NeedsTrust || !trusted && in.Project && step.Kind == spec.Command
	}
	return file
}

func (s *Server) listFlowRuns(ctx context.Context, in *struct {
	Dir string `query:"dir" doc:"Keep those of this workspace, and of its copies in worktrees."`
	Paging
}) (list rest.List[flow.Summary], err error) {
	q := reins.SessionQuery{Dir: in.Dir, Limit: in.Limit + 1}
	if q.After, err = in.after(); err != nil {
		return list, err
	}
	if list.Items, err = s.flows.List(ctx, q); len(list.Items) > in.Limit {
		list.Items = list.Items[:in.Limit]
		last := list.Items[in.Limit-1]
		list.Next = cursorAfter(last.ID, last.Updated)
	}
	return list, err
}

func (s *Server) startFlow(ctx context.Context, in *struct {
	Key  string `header:"Idempotency-Key" maxLength:"200" doc:"A second request with the same key gets the first one's flow."`
	Body rest.NewFlowRun
}) (none flow.State, err error) {
	body := in.Body
	opts := flow.Options{
		Name: body.Flow, Settings: ownSettings(body.Settings), Worktree: body.Worktree,
		Wait: body.OnRequest != "deny", Key: in.Key, By: rehearsal.Starter("the API", s.Cast != nil), Labels: body.Labels,
	}
	if opts.Dir, err = folder(body.Dir); err != nil {
		return none, err
	}
	if body.Inputs != nil {
		if opts.Inputs, err = json.Marshal(body.Inputs); err != nil {
			return none, err
		}
	}
	if s.Cast != nil {
		if err := s.castFlow(ctx, &opts); err != nil {
			return none, err
		}
	}
	started, err := s.flows.Start(ctx, opts)
	if err != nil {
		return none, err
	}
	return s.flows.Get(ctx, started.ID())
}

// castFlow refuses a flow that would reach a harness outside the cast.
func (s *Server) castFlow(ctx context.Context, opts *flow.Options) error {
	library, err := s.flows.Library(ctx, opts.Dir)
	if err != nil {
		return err
	}
	if opts.Flow, err = library.Load(opts.Name); err != nil {
		return rest.Problemf(rest.Invalid, "%v", err)
	}
	if opts.Settings.Harness == "" {
		opts.Settings.Harness = s.Cast.lead(s.Runtime.Defaults().Harness)
	}
	names, err := rehearsal.Harnesses(ctx, s.Runtime, opts.Dir, opts.Flow)
	for _, name := range append(names, opts.Settings.Harness) {
		if err == nil {
			err = s.checkCast(name)
		}
	}
	return err
}

func (s *Server) resumeFlow(ctx context.Context, in *struct {
	FlowRef
	Body *rest.FlowResume
}) (flow.State, error) {
	var body rest.FlowResume
	patch(&body, in.Body)
	state, err := s.flows.Get(ctx, in.ID)
	if err != nil {
		return state, err
	}
	if rehearsal.Is(state.Summary) != (s.Cast != nil) {
		return state, rest.Problemf(rest.Invalid, "a flow cannot change between the scripted model and real ones; use `reins flow resume %s`", state.ID)
	}
	if body.Harness != "" {
		if err := s.checkCast(body.Harness); err != nil {
			return state, err
		}
	}
	opts := flow.ResumeOptions{Wait: body.OnRequest != "deny", Rerun: body.Rerun, Settings: ownSettings(body.Settings)}
	if _, err := s.flows.Resume(ctx, state.ID, opts); err != nil {
		return state, err
	}
	return s.flows.Get(ctx, state.ID)
}

// resumeInterrupted carries on the flows whose process ended first. In a cluster they are queued already.
func (s *Server) resumeInterrupted(ctx context.Context) {
	if place.Of(s.Runtime) != nil {
		return
	}
	all, err := s.flows.Unfinished(ctx)
	if err != nil && ctx.Err() == nil {
		s.Logger.Error("looking for interrupted flows", "error", err)
	}
	for _, f := range all {
		if f.Status != flow.Interrupted || rehearsal.Is(f) != (s.Cast != nil) {
			continue
		}
		switch err := s.flows.TakeUp(ctx, f.ID); {
		case err == nil:
			s.Logger.Info("resumed a flow", "flow", f.Name, "id", f.ID)
		case ctx.Err() == nil && !errors.Is(err, reins.ErrBusy): // another process may have been quicker
			s.Logger.Error("resuming a flow", "flow", f.Name, "id", f.ID, "error", err)
		}
	}
}
