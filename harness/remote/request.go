package remote

import (
	"context"
	"net/http"
	"net/url"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/api/rest"
)

// A relay is a far request that has been put to the person here.
type relay struct {
	settled chan event.RequestResolved
	// closed is closed once the request is, on this side.
	closed chan struct{}
	// moot ends the sending of an answer.
	moot context.CancelFunc
	// given is the answer that was given here, once it is closed.
	given event.Decision
}

func (t *turn) opened(request event.RequestOpened) {
	sending, moot := context.WithCancel(t.ctx)
	r := &relay{settled: make(chan event.RequestResolved, 1), closed: make(chan struct{}), moot: moot}
	t.requests[request.ID] = r
	t.beside.Go(func() {
		defer moot()
		outcome := t.sink.Relay(t.ctx, request, r.settled)
		r.given = replyTo(outcome).Decision
		close(r.closed)
		if outcome.Decision == event.Expired { // the turn is being stopped, or the answer came from there
			return
		}
		err := t.answer(sending, request.ID, replyTo(outcome))
		switch {
		case err == nil, sending.Err() != nil, refused(err, rest.Answered):
		default: // or both sides would wait for ever
			t.end(err)
		}
	})
}

func (t *turn) answer(ctx context.Context, request string, reply rest.Reply) error {
	return t.server.do(ctx, call{method: http.MethodPost, path: sessionPath(t.session) + "/requests/" + url.PathEscape(request), in: reply})
}

// replyTo leaves no grant on the far side, where this one could not take it back.
func replyTo(outcome event.RequestResolved) rest.Reply {
	if outcome.Decision.Allows() {
		return rest.Reply{Decision: event.AllowOnce}
	}
	return rest.Reply{Decision: outcome.Decision, Reason: outcome.Reason, Answers: outcome.Answers}
}

// resolved closes a request here before anything that came of it is shown.
func (t *turn) resolved(outcome event.RequestResolved) {
	r := t.requests[outcome.ID]
	if r == nil {
		return
	}
	delete(t.requests, outcome.ID)
	r.settled <- outcome
	<-r.closed
	r.moot()
	if there := replyTo(outcome).Decision; r.given != there && r.given != event.Expired && there != event.Expired {
		t.notify("The request had been answered %q on the server at %s before your answer arrived.", outcome.Decision, t.server.URL)
	}
}
