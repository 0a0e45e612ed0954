package codex

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// A turn is one of ours on the main thread: a prompt, a review or a compaction.
type turn struct {
	sink driver.Sink
	// ctx ends with the turn, and withdraws its questions.
	ctx context.Context
	// id is set by the reader before it calls start.
	id      string
	started chan struct{}
	start   func()
	ended   chan error
	// kept is set once the thread holds the prompt.
	kept atomic.Bool

	// The reader alone uses these.
	transcript transcript
	usage      event.Usage
}

func newTurn(ctx context.Context, sink driver.Sink) *turn {
	t := &turn{sink: sink, ctx: ctx, started: make(chan struct{}), ended: make(chan error, 1)}
	t.start = sync.OnceFunc(func() { close(t.started) })
	return t
}

// end reports the first outcome.
func (t *turn) end(err error) {
	select {
	case t.ended <- err:
	default:
	}
}

func (t *turn) spend(u event.Usage) {
	t.usage = t.usage.Add(u)
	t.sink.Emit(event.UsageUpdated(t.usage))
}

func (t *turn) receive(method string, n *notification, main bool) {
	if !main {
		t.emit(toolEvents(method, n))
		return
	}
	t.start()
	switch method {
	case "item/completed":
		t.kept.Store(true)
	case "model/rerouted":
		t.sink.Model(n.ToModel)
	case "error":
		if n.WillRetry {
			t.sink.Retrying(n.Error.classify(), 0)
		}
	case "turn/completed":
		t.end(outcome(n))
	}
	t.emit(t.transcript.events(method, n))
}

func (t *turn) emit(events []event.Data) {
	for _, e := range events {
		t.sink.Emit(e)
	}
}

func outcome(n *notification) error {
	switch {
	case n.Turn.Error != nil:
		return n.Turn.Error.classify()
	case n.Turn.Status != "completed":
		return errors.New("ended the turn as " + n.Turn.Status)
	}
	return nil
}

// handle runs on the reader.
func (c *conn) handle(m wire.Message) {
	if m.ID != nil {
		go func() { _ = c.answer(m) }() // if app-server is gone, the turn finds out
		return
	}
	if stray := c.route(m); stray != "" {
		c.cfg.Host.Notify(event.Notice{Topic: "harness", Text: "Codex began a turn outside any run, and was stopped. Prompt it to go on."})
		go c.tell("turn/interrupt", table{"threadId": c.thread, "turnId": stray})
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
	if err != nil && !t.kept.Load() {
		return errors.Join(err, driver.ErrNotKept)
	}
	return err
}

func (c *conn) await(ctx context.Context, t *turn) error {
	cancelled := ctx.Done()
	var started <-chan struct{} // Codex cannot interrupt a turn before that
	for {
		select {
		case <-cancelled:
			cancelled, started = nil, t.started
		case <-started:
			started = nil
			c.interrupt(t)
		case err := <-t.ended:
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return err
		case <-c.server.Done():
			if len(t.ended) == 0 {
				return c.server.Err()
			}
		}
	}
}

// interrupt stops t, its subagents, and the commands that would outlive them.
func (c *conn) interrupt(t *turn) {
	turns := c.activeTurns()
	turns[c.thread] = t.id
	for thread, id := range turns {
		// Codex refuses only for a turn that is over.
		_ = c.server.Call(t.ctx, "turn/interrupt", table{"threadId": thread, "turnId": id}, nil)
		_ = c.server.Call(t.ctx, "thread/backgroundTerminals/clean", table{"threadId": thread}, nil)
	}
}

func (c *conn) Steer(ctx context.Context, text string) error {
	errIdle := errors.New("no turn is running")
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
