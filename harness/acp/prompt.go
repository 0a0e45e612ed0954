package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/wire"
)

// A turn is a prompt that was sent. Its events belong to the goroutine that reads.
type turn struct {
	session string
	events  *mapper
	// ctx ends with the turn, and takes its open questions with it.
	ctx    context.Context
	denied atomic.Bool
}

func (c *conn) Prompt(ctx context.Context, t *driver.Turn) error {
	reply, end, err := c.send(ctx, t)
	if err != nil {
		return notKept(err)
	}
	defer end()

	for interrupt := ctx.Done(); ; {
		select {
		case err := <-reply:
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return err
		case <-interrupt:
			interrupt = nil
			_ = c.rpc.Notify("session/cancel", object{"sessionId": c.sessionID}) // if it is gone, Done says so
			end()
		case <-c.rpc.Done():
			if len(reply) == 0 {
				return cmp.Or(ctx.Err(), c.rpc.Err())
			}
		}
	}
}

// send starts a turn. Its outcome arrives on reply, and end closes its questions.
func (c *conn) send(ctx context.Context, t *driver.Turn) (reply <-chan error, end func(), err error) {
	if err := c.configure(ctx, t); err != nil {
		return nil, nil, err
	}
	if err := c.authorizeCommand(ctx, t); err != nil {
		return nil, nil, err
	}
	prompt := c.profile.compose(t, c.agent.Can)
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}

	// Questions end only after session/cancel, or the agent would take their
	// end for a denial and carry on.
	current := &turn{session: c.sessionID, events: newMapper(c.profile, c.cfg, t.Sink)}
	current.ctx, end = context.WithCancel(context.WithoutCancel(ctx))
	if last := c.turn.Load(); last != nil {
		current.events.earlier = last.events.calls
	}
	c.turn.Store(current)

	outcome := make(chan error, 1)
	err = c.rpc.Go("session/prompt", object{"sessionId": c.sessionID, "prompt": prompt}, func(m wire.Message) {
		end()
		outcome <- c.finish(current, m)
	})
	if err != nil {
		end()
	}
	return outcome, end, err
}

// finish reads the reply to a prompt.
func (c *conn) finish(t *turn, m wire.Message) error {
	t.events.flush()
	var response promptResponse
	err := c.explain("session/prompt", m.Decode(&response))
	if r, ok := errors.AsType[*refusal](err); ok {
		switch {
		case r.rpcCode == codeNotFound && !t.events.spoke:
			return fmt.Errorf("%w: %w", driver.ErrSessionGone, err)
		case r.rpcCode == codeAuthRequired && !t.events.spoke:
			return notKept(err)
		case r.rpcCode == codeCancelled:
			return stopError("cancelled", t.denied.Load())
		}
	}
	if err != nil {
		return err
	}
	return cmp.Or(t.events.finish(&response), stopError(response.StopReason, t.denied.Load()))
}

// authorizeCommand puts a slash command that has effects through the gate.
func (c *conn) authorizeCommand(ctx context.Context, t *driver.Turn) error {
	if !t.Command || c.profile.command == nil {
		return nil
	}
	action, acts := c.profile.command(t.Text)
	if !acts {
		return nil
	}
	if verdict := t.Authorize(ctx, action); !verdict.Allow {
		return cmp.Or(ctx.Err(), fmt.Errorf("may not run %s: %s", action.Name, verdict.Reason))
	}
	return nil
}
