package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/backstage"
)

const runPath = sessionPath + "/runs/{run}"

func (s *Server) runRoutes() {
	g := group{s, "runs"}
	answer(g, route{id: "createRun", pattern: "POST " + sessionPath + "/runs", summary: "Queue a prompt", status: http.StatusAccepted, limit: maxPromptBody},
		inSession(s, s.createRun))
	answer(g, route{id: "compactSession", pattern: "POST " + sessionPath + "/compact", summary: "Queue a run that shortens what the harness remembers", status: http.StatusAccepted},
		inSession(s, s.compact))
	answer(g, route{id: "listQueue", pattern: "GET " + sessionPath + "/queue", summary: "List the runs that have not started"},
		inSession(s, listQueue))
	answer(g, route{id: "getRun", pattern: "GET " + runPath, summary: "Describe a run, with its result once it has ended"},
		inSession(s, s.getRun))
	act(g, route{id: "cancelRun", pattern: "POST " + runPath + "/cancel", summary: "Ask a run to stop, or take it out of the queue"},
		toSession(s, cancelRun))
	answer(g, route{id: "steerRun", pattern: "POST " + runPath + "/steer", summary: "Add a message to a run", limit: maxPromptBody},
		inSession(s, s.steerRun))
	answer(g, route{id: "listRequests", pattern: "GET " + sessionPath + "/requests", summary: "List the approvals, questions and plans that wait"},
		inSession(s, s.listRequests))
	act(g, route{id: "answerRequest", pattern: "POST " + sessionPath + "/requests/{request}", summary: "Answer a request; the first answer wins"},
		toSession(s, answerRequest))
	s.tetherRoutes(g)
}

// A RunRef is the part of an input that names a run.
type RunRef struct {
	SessionRef
	Run string `path:"run"`
}

func (s *Server) createRun(ctx context.Context, session *reins.Session, in *struct {
	SessionRef
	Key  string `header:"Idempotency-Key" maxLength:"200" doc:"A second request with the same key and body gets the first one's run."`
	Body rest.NewRun
}) (rest.Run, error) {
	body := in.Body
	if err := cmp.Or(s.checkNode(body.Node), s.checkRun(ctx, session, body.Settings)); err != nil {
		return rest.Run{}, err
	}
	run, err := s.tethers.submit(ctx, session, reins.Prompt{
		Text: body.Prompt, Settings: ownSettings(body.Settings), Key: in.Key,
		Attachments: each(body.Attachments, func(u rest.Upload) reins.Attachment { return reins.Attachment(u) }),
		Schema:      body.Schema, Timeout: seconds(body.Timeout), Wait: body.OnRequest != "deny",
	}, seconds(body.Tether))
	if err != nil {
		return rest.Run{}, err
	}
	if in.Key == "" { // it is new, and a look at the store would only hold it up
		return rest.Run{ID: run.ID(), Session: session.ID(), State: rest.Queued}, nil
	}
	return describeRun(ctx, session, run)
}

func (s *Server) compact(ctx context.Context, session *reins.Session, in *struct {
	SessionRef
	Body *rest.Settings
}) (rest.Run, error) {
	var settings rest.Settings
	patch(&settings, in.Body)
	if err := s.checkStart(ctx, session, settings.Harness); err != nil {
		return rest.Run{}, err
	}
	run, err := session.Compact(ctx, ownSettings(settings))
	if err != nil {
		return rest.Run{}, err
	}
	return describeRun(ctx, session, run)
}

func listQueue(ctx context.Context, session *reins.Session, _ *SessionRef) (rest.List[rest.QueuedRun], error) {
	queued, err := session.Queued(ctx)
	return whole(each(queued, func(r reins.QueuedRun) rest.QueuedRun { return rest.QueuedRun(r) }), err)
}

func (s *Server) getRun(ctx context.Context, session *reins.Session, in *struct {
	RunRef
	Wait float64 `query:"wait" minimum:"0" maximum:"3600" doc:"Seconds to wait for the run to end."`
}) (rest.Run, error) {
	run := session.Run(in.Run)
	s.linger(ctx, in.Wait, func(ctx context.Context) { _, _ = run.Result(ctx) })
	return describeRun(ctx, session, run)
}

// linger lets wait take up to so many seconds. What it finds is looked up afresh.
func (s *Server) linger(ctx context.Context, limit float64, wait func(context.Context)) {
	if limit == 0 {
		return
	}
	ctx, cancel := s.untilStop(ctx)
	defer cancel()
	ctx, cancel = context.WithTimeout(ctx, seconds(limit))
	defer cancel()
	wait(ctx)
}

func describeRun(ctx context.Context, session *reins.Session, run *reins.Run) (view rest.Run, err error) {
	view = rest.Run{ID: run.ID(), Session: session.ID()}
	if view.State, err = pendingState(ctx, session, run); view.State != "" || err != nil {
		return view, err
	}
	result, err := run.Result(ctx)
	view.Usage = result.Usage
	switch failure, failed := errors.AsType[*reins.Error](err); {
	case failed:
		view.State, view.Error = rest.Failed, &rest.RunError{Code: failure.Code, Message: failure.Message}
	case errors.Is(err, reins.ErrCancelled):
		view.State = rest.Cancelled
	case err != nil:
		return view, err
	default:
		view.State, view.Result = rest.Completed, &result
	}
	return view, nil
}

// pendingState is empty for a run that has ended, or never was. It looks in the
// order in which a run moves, so that one on the move is not missed.
func pendingState(ctx context.Context, session *reins.Session, run *reins.Run) (rest.RunState, error) {
	queued, err := session.Queued(ctx)
	if err != nil || slices.ContainsFunc(queued, func(q reins.QueuedRun) bool { return q.ID == run.ID() }) {
		return rest.Queued, err
	}
	info, err := session.Info(ctx)
	if err != nil {
		return "", err
	}
	pending, err := session.Pending(ctx)
	switch place := slices.IndexFunc(pending, func(r *reins.Run) bool { return r.ID() == run.ID() }); {
	case place < 0:
		return "", err
	case place > 0: // it has been cancelled, and the log will say so in its turn
		return rest.Queued, nil
	case info.State == reins.SessionWaiting:
		return rest.Waiting, nil
	}
	return rest.Running, nil
}

func cancelRun(ctx context.Context, session *reins.Session, in *struct {
	RunRef
	Kill bool `query:"kill" doc:"Kill the harness at once, with no grace."`
}) error {
	if in.Kill {
		return session.Run(in.Run).Kill(ctx)
	}
	return session.Run(in.Run).Cancel(ctx)
}

func (s *Server) steerRun(ctx context.Context, session *reins.Session, in *struct {
	RunRef
	Body rest.Steer
}) (steered rest.Steered, err error) {
	if err := s.checkStart(ctx, session, ""); err != nil {
		return steered, err
	}
	if in.Body.JoinOnly {
		joined, err := backstage.HandsOf(s.Runtime).Join(ctx, session.Run(in.Run), in.Body.Text)
		if err == nil && !joined {
			err = rest.Problemf(rest.Conflict, "the run has ended, or its harness takes no message in mid-turn; send it as a prompt")
		}
		return steered, err
	}
	queued, err := session.Run(in.Run).Steer(ctx, reins.Prompt{Text: in.Body.Text, Wait: true})
	if queued == nil || err != nil {
		return steered, err
	}
	view, err := describeRun(ctx, session, queued)
	return rest.Steered{Queued: &view}, err
}

func (s *Server) listRequests(ctx context.Context, session *reins.Session, in *struct {
	SessionRef
	Wait float64 `query:"wait" minimum:"0" maximum:"3600" doc:"Seconds to wait for there to be one, while the session has a run."`
}) (rest.List[event.RequestOpened], error) {
	s.linger(ctx, in.Wait, func(ctx context.Context) { awaitRequest(ctx, session) })
	return whole(session.Requests(ctx))
}

// awaitRequest returns once the session is not running: it waits, or it is idle.
func awaitRequest(ctx context.Context, session *reins.Session) {
	info, err := session.Info(ctx)
	if err != nil || info.State != reins.SessionRunning {
		return
	}
	for e, err := range session.Follow(ctx, info.LastSeq) {
		if _, opened := e.Data.(event.RequestOpened); err == nil && !opened && !e.Ends() {
			continue
		}
		if info, err := session.Info(ctx); err != nil || info.State != reins.SessionRunning {
			return
		}
	}
}

func answerRequest(ctx context.Context, session *reins.Session, in *struct {
	SessionRef
	Request string `path:"request"`
	Body    rest.Reply
}) error {
	return session.Answer(ctx, in.Request, reins.Reply(in.Body))
}
