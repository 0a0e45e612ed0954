package acpagent

import (
	"context"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
)

const (
	stopEndTurn   = "end_turn"
	stopCancelled = "cancelled"
)

type promptRequest struct {
	ID     string  `json:"sessionId"`
	Blocks []block `json:"prompt"`
}

// A turn is a run that the editor submitted and waits for.
type turn struct {
	// wanted ends when the editor cancels it.
	wanted context.Context
	cancel context.CancelFunc
	// ended gets the run's last event, once the editor has been shown all the others.
	ended chan event.Event
	// echoed is set once the prompt has come back from the log.
	echoed bool
}

func (a *agent) prompt(ctx context.Context, r promptRequest) (any, error) {
	s, err := a.session(r.ID)
	if err != nil {
		return nil, err
	}
	p, err := compose(r.Blocks)
	if err != nil {
		return nil, err
	}
	if name, args, ok := ownCommand(p.Text); ok {
		return s.obey(ctx, name, args)
	}
	p.Settings, p.Wait = a.Run, a.Wait
	return s.take(ctx, func(ctx context.Context) (*reins.Run, error) { return s.Submit(ctx, p) })
}

type submit = func(context.Context) (*reins.Run, error)

// take submits a run, and returns the reply to its prompt.
func (s *session) take(ctx context.Context, submit submit) (any, error) {
	t := &turn{ended: make(chan event.Event, 1)}
	t.wanted, t.cancel = context.WithCancel(ctx)
	defer t.cancel()
	run, err := s.begin(t, submit)
	if err != nil && ctx.Err() != nil {
		return object{"stopReason": stopCancelled}, nil
	} else if err != nil {
		return nil, err
	}
	defer s.forget(run)

	for cancelled := t.wanted.Done(); ; cancelled = nil {
		select {
		case last := <-t.ended:
			return s.conclude(t, last)
		case <-cancelled:
			if err := run.Cancel(s.watching); err != nil {
				return nil, err
			}
		case <-s.watching.Done(): // nobody would see the run, or answer it
			s.agent.report("cancelling a run", run.Cancel(s.agent.alive))
			return nil, context.Cause(s.watching)
		}
	}
}

func (s *session) begin(t *turn, submit submit) (*reins.Run, error) {
	info, err := s.Info(t.wanted)
	if err != nil {
		return nil, err
	}
	if _, err := s.agent.Cast(t.wanted, info.Settings.Harness); err != nil {
		return nil, err
	}
	if info.State != reins.SessionIdle {
		s.notice(s.ID(), information, "This prompt waits for an earlier one to end.")
	}
	// The lock keeps the narrator from taking the run for someone else's.
	s.mu.Lock()
	defer s.mu.Unlock()
	run, err := submit(s.watching) // a cancel could hide a run that was queued
	if err == nil {
		s.turns[run.ID()] = t
		s.agent.drafts.keep(s.ID())
	}
	return run, err
}

func (s *session) forget(run *reins.Run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.turns, run.ID())
}

// turn returns nil for a run that is not the editor's.
func (s *session) turn(run string) *turn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.turns[run]
}

func (s *session) prompting() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.turns) > 0
}

func (s *session) conclude(t *turn, last event.Event) (any, error) {
	// Some editors stop listening at the reply.
	s.agent.report("describing a session", s.publish(s.watching))
	stop, usage := stopCancelled, event.Usage{}
	switch d := last.Data.(type) {
	case event.RunCompleted:
		if usage = d.Usage; t.wanted.Err() == nil {
			stop = stopEndTurn
		}
		s.agent.catalog.reconsider(last.Source.Harness)
	case event.RunCancelled:
		usage = d.Usage
	case event.RunFailed:
		if t.wanted.Err() == nil {
			err := &reins.Error{Code: d.Code, Message: d.Message}
			s.agent.noteLogout(last.Source.Harness, err)
			return nil, err
		}
	}
	reply := object{"stopReason": stop}
	if usage.Input != nil && usage.Output != nil {
		reply["usage"] = tokens(usage)
	}
	return reply, nil
}

func tokens(u event.Usage) object {
	counts, total := object{}, int64(0)
	for name, n := range map[string]*int64{
		"inputTokens": u.Input, "outputTokens": u.Output, "cachedReadTokens": u.CacheRead, "cachedWriteTokens": u.CacheWrite,
	} {
		if n != nil {
			counts[name], total = *n, total+*n
		}
	}
	if counts["totalTokens"] = total; u.Reasoning != nil {
		counts["thoughtTokens"] = *u.Reasoning
	}
	return counts
}
