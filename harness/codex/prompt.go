package codex

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

var errIdle = errors.New("no turn is running")

// handle runs on the reader.
func (c *conn) handle(m wire.Message) {
	if m.ID != nil {
		ctx, cancel := context.WithCancel(context.Background())
		c.pending.Store(string(m.ID), cancel)
		go func() {
			defer c.withdraw(m.ID)
			_ = c.answer(ctx, m) // if app-server is gone, the turn finds out
		}()
		return
	}
	if m.Method == "serverRequest/resolved" {
		var resolved struct {
			ID wire.Raw `json:"requestId"`
		}
		_ = wire.Unmarshal(m.Params, &resolved) // or else the request ends with its turn
		c.withdraw(resolved.ID)
	}
	if m.Method == "skills/changed" {
		go c.offerCommands()
	}
	if stray := c.route(m); stray != "" {
		c.cfg.Host.Notify(event.Notice{Topic: "harness", Text: "Codex began a turn outside any run, and was stopped. Prompt it to go on."})
		go c.tell("turn/interrupt", table{"threadId": c.thread, "turnId": stray})
	}
}

// withdraw ends the wait for a person's answer to a request.
func (c *conn) withdraw(id wire.Raw) {
	if cancel, ok := c.pending.LoadAndDelete(string(id)); ok {
		cancel.(context.CancelFunc)()
	}
}

func (c *conn) Prompt(ctx context.Context, t *driver.Turn) error {
	var r request
	err := c.configure(ctx, t.Model, t.Effort)
	if err == nil {
		r, err = c.requestFor(ctx, t)
	}
	if err != nil {
		return errors.Join(err, driver.ErrNotKept)
	}
	return c.run(ctx, t.Sink, r)
}

func (c *conn) Compact(ctx context.Context, sink driver.Sink) error {
	return c.run(ctx, sink, c.compaction())
}

// run sends a request that begins a turn, and follows that turn to its end.
func (c *conn) run(ctx context.Context, sink driver.Sink, r request) error {
	if err := ctx.Err(); err != nil {
		return errors.Join(err, driver.ErrNotKept)
	}
	// Not ctx: a turn that is cancelled early must still be found, to be stopped.
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	t := newTurn(life, sink)
	c.expect(t)
	sink.Model(c.model)

	err := c.server.Go(r.method, r.params, func(m wire.Message) {
		var n notification
		if err := m.Decode(&n); err != nil {
			t.end(err)
		}
		c.adopt(t, n.Turn.ID)
	})
	if err == nil {
		err = c.await(ctx, t)
	}
	if err != nil && !t.kept.Load() && !errors.Is(err, errBlocked) {
		return errors.Join(err, driver.ErrNotKept)
	}
	return err
}

// settleWait is how long an interrupt waits for Codex to acknowledge the prompt.
// One that cuts in sooner can leave the prompt in the thread unannounced, and
// the next handover would repeat it.
const settleWait = time.Second

func (c *conn) await(ctx context.Context, t *turn) error {
	cancelled := ctx.Done()
	var branched <-chan struct{} // Codex cannot interrupt a turn before it has begun
	for {
		select {
		case <-cancelled:
			select {
			case <-t.settled:
			case <-c.server.Done():
			case <-time.After(settleWait):
			}
			cancelled, branched = nil, t.branched
		case <-branched:
			c.interrupt(t.ctx)
		case err := <-t.ended:
			if err != nil {
				c.interrupt(t.ctx) // its subagents
			}
			return cmp.Or(ctx.Err(), err)
		case <-c.server.Done():
			if len(t.ended) == 0 {
				return c.server.Err()
			}
		}
	}
}

// interrupt stops every thread's turn, and the commands that would outlive them.
func (c *conn) interrupt(ctx context.Context) {
	for thread, id := range c.activeTurns() {
		// Codex refuses only for a turn that is over.
		_ = c.server.Call(ctx, "turn/interrupt", table{"threadId": thread, "turnId": id}, nil)
		_ = c.server.Call(ctx, "thread/backgroundTerminals/clean", table{"threadId": thread}, nil)
	}
}

func (c *conn) Steer(ctx context.Context, text string) error {
	t := c.origin("")
	if t == nil || t.ctx.Err() != nil {
		return errIdle
	}
	select {
	case <-t.started:
	case <-t.ctx.Done():
		return errIdle
	case <-ctx.Done():
		return ctx.Err()
	}
	return c.server.Call(ctx, "turn/steer", table{"threadId": c.thread, "expectedTurnId": t.id, "input": []table{textInput(text)}}, nil)
}
