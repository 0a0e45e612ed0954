package flow

import (
	"context"
	"fmt"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
)

// maxSetbacks keeps a flow that brings its process down from doing so for ever.
const maxSetbacks = 5

// setbacks counts the runs in a row that were interrupted with no attempt ended.
// One that was only waiting for a person cannot be to blame.
type setbacks struct {
	count   int
	waiting bool
}

// note is called once h has the event.
func (s *setbacks) note(h *history, e event.Event) {
	switch d := e.Data.(type) {
	case event.RunStarted, event.StepStarted:
		s.waiting = false
	case event.RequestOpened:
		s.waiting = h.onlyAsks()
	case event.RequestResolved:
		if d.Decision != event.Expired { // as all do when the run is interrupted
			s.waiting = h.onlyAsks()
		}
	case event.StepFinished:
		if s.waiting = h.onlyAsks(); d.Attempt > 0 {
			s.count = 0
		}
	case event.RunFailed, event.RunCancelled:
		if h.state != Interrupted {
			s.count = 0
		} else if !s.waiting {
			s.count++
		}
	}
}

// TakeUp is a resume that no person has asked for, of a flow whose process ended
// first. It fails with [reins.ErrBusy] unless the flow is still interrupted.
func (e *Engine) TakeUp(ctx context.Context, id string) error {
	return e.control(ctx, id, func(c *controller) error {
		if c.status != Interrupted {
			return fmt.Errorf("flow %s is %s: %w", id, c.status, reins.ErrBusy)
		}
		if why := c.hopeless(); why != nil {
			if err := c.giveUp(ctx, why); err != nil {
				return err
			}
			return why
		}
		_, err := c.begin(ctx, ResumeOptions{Wait: true})
		return err
	})
}

// hopeless returns why the flow is not to be taken up again, if it is not.
func (v view) hopeless() error {
	if v.past.setbacks.count < maxSetbacks {
		return nil
	}
	return &reins.Error{Code: event.CodeError, Message: fmt.Sprintf(
		"The flow was interrupted %d times in a row without finishing a step, and may be what brings its process down. "+
			"To try again: reins flow resume %s", v.past.setbacks.count, v.info.ID)}
}

// giveUp ends the flow as failed.
func (c *controller) giveUp(ctx context.Context, why error) error {
	return c.engine.hands().Conclude(ctx, c.info.ID, "Resume the flow "+c.plan.Name, why)
}
