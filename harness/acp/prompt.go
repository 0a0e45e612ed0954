package acp

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/handover"
	"github.com/reins/reins/internal/wire"
)

// A turn is a prompt that was sent. Its events belong to the goroutine that reads.
type turn struct {
	session string
	events  *mapper
	// asking is the context of its requests to a person.
	asking    context.Context
	endAsking context.CancelFunc
	denied    atomic.Bool
}

// over reports whether nobody is left to ask. That is so before the first turn, when t is nil.
func (t *turn) over() bool { return t == nil || t.asking.Err() != nil }

const betweenTurns = "Nothing can be approved between turns."

func (c *conn) Prompt(ctx context.Context, t *driver.Turn) error {
	err := c.configure(ctx, t)
	if err == nil && t.Command && c.profile.hasAliases && !c.offers(ctx, t.Text) {
		t = new(*t)
		t.Command = false
	}
	if err == nil {
		err = c.authorizeCommand(ctx, t)
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return notKept(err)
	}

	return c.converse(ctx, t.Sink, c.profile.compose(t, c.agent.Can))
}

// converse runs one turn, which takes a further prompt each time that the agent
// stops at a denial.
func (c *conn) converse(ctx context.Context, sink driver.Sink, prompt []block) error {
	t := c.begin(ctx, sink)
	defer t.endAsking()
	c.blank = false

	replies := make(chan reply, 1)
	send := func(prompt []block) error {
		request := object{"sessionId": c.sessionID, "prompt": prompt}
		if c.promptMeta != nil {
			request["_meta"] = c.promptMeta
		}
		return c.rpc.Go("session/prompt", request, func(m wire.Message) {
			r := reply{err: c.finish(ctx, t, m)}
			if denial := t.events.denial.Swap(nil); r.err == nil && denial != nil && c.profile.stopsAtDenial {
				r.sequel = handover.Fence("notice", "That call was denied. Carry on without it.\n"+*denial)
				t.events.abandon(*denial)
			} else {
				t.endAsking()
			}
			replies <- r
		})
	}
	if err := send(prompt); err != nil {
		return notKept(err)
	}

	for interrupt := ctx.Done(); ; {
		select {
		case r := <-replies:
			if r.sequel == "" {
				return r.err
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := send([]block{textBlock(r.sequel)}); err != nil {
				return err
			}
		case <-interrupt:
			interrupt = nil
			t.events.interrupted.Store(true)
			_ = c.rpc.Notify("session/cancel", object{"sessionId": c.sessionID}) // if it is gone, Done says so
			// Only now, or the agent would take this for a denial and carry on.
			t.endAsking()
		case <-c.rpc.Done():
			if len(replies) == 0 {
				return cmp.Or(ctx.Err(), c.rpc.Err())
			}
		}
	}
}

// A reply is how a prompt ended, and what to send next if the turn is not over.
type reply struct {
	err    error
	sequel string
}

// begin directs what the agent sends from now on to sink.
func (c *conn) begin(ctx context.Context, sink driver.Sink) *turn {
	t := &turn{session: c.sessionID, events: newMapper(c.profile, c.cfg, sink)}
	t.events.hub = c.reachableHub()
	t.asking, t.endAsking = context.WithCancel(context.WithoutCancel(ctx))
	if last := c.turn.Load(); last != nil {
		t.events.earlier = last.events.calls
	}
	c.turn.Store(t)
	return t
}

// deny notes that a call is turned down, before the agent is told.
func (t *turn) deny(reason string) {
	t.denied.Store(true)
	t.events.denial.Store(&reason)
}

// finish turns the reply to a prompt into what Prompt returns.
func (c *conn) finish(ctx context.Context, t *turn, m wire.Message) error {
	t.events.flush()
	var response promptResponse
	err := c.explain("session/prompt", m.Decode(&response))
	var code int
	if m.Error != nil {
		code = m.Error.Code
	}
	if code == codeCancelled {
		response.StopReason, err = "cancelled", nil
	}
	if err == nil {
		err = cmp.Or(t.events.finish(&response), stopError(response.StopReason, t.denied.Load()))
	}

	// ACP does not say whether a prompt that failed at once is kept. Twice is better than never.
	forgot := response.StopReason == "refusal" || m.Error != nil && code != codeCancelled && !t.events.spoke
	if c.profile.forgets != nil && (err != nil || response.StopReason == "cancelled") {
		forgot = c.profile.forgets(t.events, response.StopReason)
	}
	switch err = cmp.Or(ctx.Err(), err); {
	case err == nil:
		return nil
	case code == codeNotFound && !t.events.spoke && ctx.Err() == nil:
		return fmt.Errorf("%w: %w", driver.ErrSessionGone, err)
	case forgot:
		return notKept(err)
	}
	return err
}
