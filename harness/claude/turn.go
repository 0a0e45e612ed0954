package claude

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/reins/reins/driver"
)

// A turn lasts from a prompt until Claude Code is idle again. That may take
// several of its own turns: one for each late steering message, and one for the
// report of each subagent that it ran in the background.
type turn struct {
	report *report
	done   chan struct{}

	// conn.mu guards these.
	unanswered map[string]bool // the ids of messages sent
	started    bool            // Claude Code has taken up the prompt
	stopping   bool
	answer     string // of the latest result
	err        error  // likewise
}

func newTurn(sink driver.Sink) *turn {
	return &turn{report: &report{Sink: sink}, done: make(chan struct{}), unanswered: map[string]bool{}}
}

// Prompt implements [driver.Conn].
func (c *conn) Prompt(ctx context.Context, t *driver.Turn) error {
	err := c.dropTaintedProject(ctx)
	if err == nil {
		err = c.choose(ctx, selection{t.Model, t.Effort})
	}
	command := c.commandOf(t)
	if err == nil {
		err = authorizeCommand(ctx, t, command)
	}
	if err != nil {
		return errors.Join(err, driver.ErrNotKept)
	}
	next := newTurn(t.Sink)
	if t.Budgeted {
		defer c.watchSpending(ctx, next.report)()
	}
	if command != "" {
		c.selected = nil // as after /model
		return c.run(ctx, next, userMessage(compose(t), expanded))
	}
	return c.run(ctx, next, userMessage(compose(t), literal))
}

// Compact implements [driver.Compactor].
func (c *conn) Compact(ctx context.Context, s driver.Sink) error {
	if err := c.dropTaintedProject(ctx); err != nil {
		return err
	}
	t := newTurn(s)
	if err := c.run(ctx, t, userMessage(text("/compact"), expanded)); err != nil {
		return err
	}
	if !t.report.compacted.Load() {
		c.mu.Lock()
		defer c.mu.Unlock()
		return fmt.Errorf("did not compact: %s", cmp.Or(t.answer, "it gave no reason"))
	}
	return nil
}

// Inject implements [driver.Injector].
func (c *conn) Inject(ctx context.Context, history []driver.Message) error {
	for _, past := range history {
		var err error
		if past.Assistant {
			err = c.control.Send(pastAnswer(past.Text))
		} else {
			// An answer sent before this has settled would overtake it.
			err = c.run(ctx, newTurn(unprompted{host: c.cfg.Host}), pastPrompt(past.Text))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Steer implements [driver.Steerer].
func (c *conn) Steer(_ context.Context, message string) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	m := userMessage(text(message), literal)
	c.mu.Lock()
	t := c.awaited
	running := t != nil && !t.stopping
	if running {
		t.unanswered[m.UUID] = true
	}
	c.mu.Unlock()
	if !running {
		return errors.New("no turn is running")
	}
	return c.control.Send(m)
}

// run sends m and waits until Claude Code has dealt with it, or has stopped.
func (c *conn) run(ctx context.Context, t *turn, m input) error {
	err := c.begin(ctx, t, m)
	if err == nil {
		err = c.await(ctx, t)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.awaited = nil
	if err = cmp.Or(err, t.err); !t.started {
		return errors.Join(cmp.Or(err, errors.New("dropped the prompt")), driver.ErrNotKept)
	}
	return err
}

func (c *conn) begin(ctx context.Context, t *turn, m input) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	c.markSaved()
	t.report.meter.notional = c.greeting.subscribed()
	t.unanswered[m.UUID] = true
	c.mu.Lock()
	c.awaited = t
	c.mu.Unlock()
	return c.control.Send(m)
}

func (c *conn) await(ctx context.Context, t *turn) error {
	select {
	case <-t.done:
		return nil
	case <-c.control.Done():
		select {
		case <-t.done:
			return nil
		default:
			return c.control.Err()
		}
	case <-ctx.Done():
	}
	c.interrupt(t)
	select {
	case <-t.done:
	case <-c.control.Done():
	}
	return ctx.Err()
}

func (c *conn) interrupt(t *turn) {
	c.sending.Lock()
	defer c.sending.Unlock()
	c.mu.Lock()
	t.stopping = true
	c.mu.Unlock()
	// The turn ends by going idle or by the process's end, whatever the response.
	_, _ = c.control.request(object{"subtype": "interrupt", "cancel_queued": true})
}

// handle takes each message that is not part of the control protocol.
func (c *conn) handle(m *message) error {
	if m.Type == "system" && m.Subtype == "init" && m.SessionID != c.sessionID {
		c.sessionID = m.SessionID // as after /clear
		c.cfg.Host.Identify(m.SessionID)
	}
	if m.Type == "system" && m.Subtype == "commands_changed" {
		c.learnCommands(m.Commands)
	}
	return c.events.translate(m, c.track(m).report)
}

// track follows the progress of the awaited turn, and returns the turn that m
// belongs to. Until Claude Code takes up a prompt, that is the one before: it
// may be answering the end of a background command.
func (c *conn) track(m *message) *turn {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := c.awaited
	switch {
	case m.Type == "result":
		c.speaking.answer, c.speaking.err = m.Result, c.events.failure(m)
	case t == nil:
	case m.Type == "command_lifecycle" && t.unanswered[m.Command]:
		switch m.State {
		case "queued":
		case "started":
			t.started, c.speaking = true, t
		default:
			delete(t.unanswered, m.Command)
		}
	case m.Type == "system" && m.State == "idle" && len(t.unanswered) == 0:
		c.awaited = nil
		clear(c.approved)
		close(t.done)
	}
	return c.speaking
}
