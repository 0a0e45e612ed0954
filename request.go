package reins

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/store"
)

// A Reply answers a request.
type Reply struct {
	Decision event.Decision
	// Reason, for a denial, is passed on to the model.
	Reason string
}

// Requests returns the requests that wait for a person, oldest first.
func (s *Session) Requests(ctx context.Context) ([]event.RequestOpened, error) {
	events, err := s.rt.store.Requests(ctx, s.id)
	if err != nil {
		return nil, s.wrap(err)
	}
	requests := make([]event.RequestOpened, len(events))
	for i, e := range events {
		if e, err = s.Expand(ctx, e); err != nil {
			return nil, err
		}
		requests[i], _ = e.Data.(event.RequestOpened)
	}
	return requests, nil
}

// Answer settles the request with that id. The first answer wins, and any other
// gets [ErrAnswered].
func (s *Session) Answer(ctx context.Context, request string, reply Reply) error {
	if !reply.Decision.Allows() && reply.Decision != event.Deny {
		return invalid("unknown decision %q; use %s, %s, %s or %s",
			reply.Decision, event.AllowOnce, event.AllowSession, event.AllowAlways, event.Deny)
	}
	if err := s.reap(ctx); err != nil {
		return err
	}
	if err := s.rt.store.Answer(ctx, s.id, request, store.Answer(reply)); err != nil {
		return fmt.Errorf("request %s: %w", request, err)
	}
	s.bell.Call()
	return nil
}

// attend puts the run's requests to [Options.Approve]. It reads them from the
// log, so it works whichever process does the run.
func (r *Run) attend() {
	var asking sync.WaitGroup
	defer asking.Wait()
	ctx, cancel := context.WithCancel(r.session.rt.open)
	defer cancel()
	settle := map[string]context.CancelFunc{}
	for e, err := range r.events(ctx, true) {
		if err != nil {
			return
		}
		switch d := e.Data.(type) {
		case event.RequestOpened:
			var open context.Context
			open, settle[d.ID] = context.WithCancel(ctx)
			asking.Go(func() { r.session.approve(open, e) })
		case event.RequestResolved:
			settle[d.ID]()
			delete(settle, d.ID)
		}
	}
}

func (s *Session) approve(ctx context.Context, opened event.Event) {
	opened, err := s.Expand(ctx, opened)
	request, _ := opened.Data.(event.RequestOpened)
	reply := Reply{Decision: event.Deny}
	if err == nil {
		if decision := s.rt.approve(ctx, request); decision.Allows() {
			reply.Decision = decision
		}
	}
	if err := s.Answer(ctx, request.ID, reply); err != nil && ctx.Err() == nil && !errors.Is(err, ErrAnswered) {
		s.rt.logger.Error("answering a request", "session", s.id, "error", err)
	}
}
