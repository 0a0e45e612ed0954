package reins

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/store"
)

// Requests returns the requests that wait for a person, oldest first. Those
// of subagents are among them.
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
	if err := s.reap(ctx); err != nil {
		return err
	}
	opened, err := s.rt.store.Request(ctx, s.id, request)
	if err == nil {
		opened, err = s.rt.store.Expand(ctx, opened)
	}
	if err != nil {
		return fmt.Errorf("request %s: %w", request, err)
	}
	asked, _ := opened.Data.(event.RequestOpened)
	if err := reply.check(asked); err != nil {
		return err
	}
	if err := s.rt.store.Answer(ctx, s.id, request, store.Answer(reply)); err != nil {
		return fmt.Errorf("request %s: %w", request, err)
	}
	s.bell.Call()
	return nil
}

// attended returns the kinds of request that somebody will answer.
func (rt *Runtime) attended(wait bool) (kinds []event.RequestKind) {
	if wait || rt.approve != nil {
		kinds = append(kinds, event.Approval)
	}
	if wait || rt.ask != nil {
		kinds = append(kinds, event.Question, event.Plan)
	}
	return kinds
}

// attend puts the run's requests to [Options.Approve] and [Options.Ask]. It reads
// them from the log, so it works whichever process does the run.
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
			if slices.Contains(r.session.rt.attended(false), d.Kind) {
				asking.Go(func() { r.session.respond(open, e) })
			}
		case event.RequestResolved:
			settle[d.ID]()
			delete(settle, d.ID)
		}
	}
}

// respond answers a request by callback. Whatever goes wrong is a denial, as
// the run would otherwise wait for ever.
func (s *Session) respond(ctx context.Context, opened event.Event) {
	opened, err := s.Expand(ctx, opened)
	request, _ := opened.Data.(event.RequestOpened)
	var reply Reply
	switch {
	case err != nil:
	case request.Kind == event.Approval:
		reply.Decision = s.rt.approve(ctx, request)
	default:
		reply = s.rt.ask(ctx, request)
	}
	if err := reply.check(request); err != nil {
		if reply.Decision != "" {
			s.rt.logger.Error("denying a request, as its reply does not fit", "session", s.id, "request", request.ID)
		}
		reply = Reply{Decision: event.Deny}
	}
	if err := s.Answer(ctx, request.ID, reply); err != nil && ctx.Err() == nil && !errors.Is(err, ErrAnswered) {
		s.rt.logger.Error("answering a request", "session", s.id, "error", err)
	}
}
