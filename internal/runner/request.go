package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/store"
)

// reasonEnded is what the model is told when it asks too late.
const reasonEnded = "The turn has ended."

// What the model is told of a denial that gives no reason, and when there is nobody to ask.
var (
	reasonDenied = map[event.RequestKind]string{
		event.Approval: "The user denied this. Do not try it another way.",
		event.Question: "The user declined to answer. Use your own judgement.",
		event.Plan:     "The user rejected it. Stop, and ask what they want changed.",
	}
	reasonUnattended = map[event.RequestKind]string{
		event.Approval: "This needs approval, and nobody is there to give it. Go on without it, and say what was left undone.",
		event.Question: "Nobody is there to answer. Use your own judgement, and say what you assumed.",
		event.Plan:     "Nobody is there to accept it. Give it as your answer.",
	}
)

// inTurn calls ask when the person has no other request of this run's, since an
// answer may cover the next. Its context also ends with the run.
func (g *gate) inTurn(ctx context.Context, ask func(context.Context)) {
	ctx, done := g.during(ctx)
	defer done()
	select {
	case g.asking <- struct{}{}:
		defer func() { <-g.asking }()
		ask(ctx)
	case <-ctx.Done():
	}
}

// ask puts a question or a plan to the person.
func (g *gate) ask(ctx context.Context, request event.RequestOpened) event.RequestResolved {
	outcome := event.RequestResolved{Kind: request.Kind, Decision: event.Expired, Reason: reasonEnded}
	g.inTurn(ctx, func(ctx context.Context) {
		switch outcome = g.put(ctx, request); {
		case request.Kind != event.Plan || g.job.order.Mode != planMode:
		case outcome.Decision == event.Accept:
			g.accepted.Store(&request.Plan)
		case outcome.Decision == event.Deny:
			g.accepted.Store(nil)
		}
	})
	return outcome
}

// put logs a request and waits for its outcome, which is on disk before it has any effect.
func (g *gate) put(ctx context.Context, request event.RequestOpened) event.RequestResolved {
	return g.putGranting(ctx, request, request.Grants)
}

// putGranting is put with the grants as they are to be stored.
func (g *gate) putGranting(ctx context.Context, request event.RequestOpened, grants []string) event.RequestResolved {
	j := g.job
	request.ID = store.NewID("req")
	expired := event.RequestResolved{ID: request.ID, Kind: request.Kind, Decision: event.Expired, Reason: reasonEnded}
	if !j.out.Record(request) {
		return expired
	}

	outcome := expired
	if j.order.Score == "" && !slices.Contains(j.order.Attended, request.Kind) {
		outcome.Decision, outcome.Unattended = event.Deny, true
	} else if answer, err := j.awaitAnswer(ctx, request.ID); err == nil && g.grant(ctx, answer.Decision, grants) == nil {
		outcome.Decision, outcome.Reason, outcome.Answers = answer.Decision, answer.Reason, answer.Answers
	} else if there, ok := errors.AsType[answeredThere](context.Cause(ctx)); ok {
		outcome.Decision, outcome.Reason, outcome.Answers = there.Decision, there.Reason, there.Answers
	}
	if outcome.Decision == event.Deny && j.order.Score == "" { // a model needs telling
		outcome.Reason = cmp.Or(outcome.Reason, reasonDenied[request.Kind])
		if outcome.Unattended {
			outcome.Reason = reasonUnattended[request.Kind]
		}
	}
	if !j.out.Record(outcome) || j.Log.Flush() != nil || ctx.Err() != nil {
		return expired
	}
	return outcome
}

// awaitAnswer waits for the answer to a request that has been recorded.
func (j *Job) awaitAnswer(ctx context.Context, request string) (store.Answer, error) {
	if err := j.Log.Flush(); err != nil {
		return store.Answer{}, err
	}
	for {
		called := j.Bell.Called()
		if answer, err := j.Store.Answered(ctx, j.Session, request); err != nil || answer.Decision != "" {
			return answer, err
		}
		select {
		case <-called:
		case <-ctx.Done():
		}
	}
}
