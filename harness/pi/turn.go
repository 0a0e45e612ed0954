package pi

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"strings"
	"unicode"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/internal/vet"
)

// Prompt implements [driver.Conn].
func (c *conn) Prompt(ctx context.Context, t *driver.Turn) error {
	c.wanted = selection{t.Model, t.Effort}
	if err := c.prepare(ctx); err != nil {
		return errors.Join(err, driver.ErrNotKept)
	}
	name, rest := splitCommand(t.Text)
	switch {
	case !t.Command || name == controlCommand:
		return c.run(ctx, t.Sink, object{"message": literal(t.Context, t.Text), "images": images(t.Images)})
	case name == "compact": // Pi has it only in its terminal
		return c.compact(ctx, t.Sink, object{"customInstructions": rest})
	}
	return c.run(ctx, t.Sink, object{"message": strings.TrimSpace("/" + name + " " + rest)})
}

func splitCommand(text string) (name, rest string) {
	if i := strings.IndexFunc(text, unicode.IsSpace); i >= 0 {
		text, rest = text[:i], strings.TrimSpace(text[i:])
	}
	return strings.TrimPrefix(text, "/"), rest
}

// literal returns a message in which Pi will see no command or template.
func literal(preamble, text string) string {
	if preamble != "" {
		text = preamble + "\n\n" + text
	}
	if strings.HasPrefix(text, "/") {
		return " " + text
	}
	return text
}

func images(files []driver.File) (blocks []object) {
	for _, f := range files {
		blocks = append(blocks, object{"type": "image", "mimeType": f.MediaType, "data": base64.StdEncoding.EncodeToString(f.Data)})
	}
	return blocks
}

// prepare waits out any work that an extension began, and selects the model.
func (c *conn) prepare(ctx context.Context) error {
	if err := c.settle(ctx); err != nil {
		return err
	}
	if err := c.choose(ctx); err != nil {
		return err
	}
	return ctx.Err()
}

// begin makes sink the place for output. The turn's dialogs end with ctx.
func (c *conn) begin(ctx context.Context, sink driver.Sink) *turn {
	t := &turn{
		Sink: sink, ctx: ctx, at: place{c.cfg.Dir, vet.Home(c.cfg.Harness)},
		ownTools: c.ownTools(), endpoint: c.cfg.Harness.Endpoint.URL, window: c.state.Model.Window, subscribed: c.subscribed,
	}
	c.latest.Store(t)
	return t
}

// run sends a prompt and waits until Pi has settled. That is later than its
// agent_end, which a retry, a compaction or a steering message may follow.
func (c *conn) run(ctx context.Context, sink driver.Sink, prompt object) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	t := c.begin(ctx, sink)
	defer c.abortOn(ctx)()
	patient := context.WithoutCancel(ctx) // the core kills a Pi that will not stop

	prompt["streamingBehavior"] = "followUp" // should an extension have just begun a run
	c.sending.Lock()
	err := c.rpc.call(patient, "prompt", prompt, nil)
	if err == nil {
		c.steerable = t
	}
	c.sending.Unlock()
	if err != nil {
		return errors.Join(cmp.Or(ctx.Err(), err), driver.ErrNotKept)
	}
	if ctx.Err() != nil {
		c.rpc.abort() // one that came before the run was ignored
	}
	err = c.settle(patient)
	return cmp.Or(ctx.Err(), err, t.outcome())
}

// abortOn interrupts Pi when ctx ends, until the returned function is called.
func (c *conn) abortOn(ctx context.Context) (release func()) {
	sent := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(sent)
		c.rpc.abort()
	})
	return func() {
		if !stop() {
			<-sent // or it might hit the next turn
		}
	}
}

// settle waits until Pi is idle with no steering message on its way.
func (c *conn) settle(ctx context.Context) error {
	for {
		c.sending.Lock()
		err := c.refresh(ctx)
		busy := err == nil && (c.state.Streaming || c.state.Compacting)
		if !busy {
			c.steerable = nil
		}
		c.sending.Unlock()
		if !busy {
			return err
		}
		select {
		case <-c.changed:
		case <-c.rpc.Done():
		case <-ctx.Done():
		}
	}
}

// Steer implements [driver.Steerer]. Sent as a prompt, a message that just misses
// the run begins another, where "steer" would leave it in Pi's queue.
func (c *conn) Steer(ctx context.Context, text string) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	t := c.steerable
	if t == nil || t.ctx.Err() != nil {
		return errors.New("no turn is running")
	}
	err := c.rpc.call(context.WithoutCancel(ctx), "prompt", object{"message": literal("", text), "streamingBehavior": "steer"}, nil)
	if t.ctx.Err() != nil {
		c.rpc.abort() // it may have overtaken the interrupt
	}
	return err
}

// Compact implements [driver.Compactor].
func (c *conn) Compact(ctx context.Context, s driver.Sink) error {
	if err := c.prepare(ctx); err != nil {
		return err
	}
	return c.compact(ctx, s, nil)
}

func (c *conn) compact(ctx context.Context, s driver.Sink, params object) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	c.begin(ctx, s)
	defer c.abortOn(ctx)()
	err := c.rpc.call(context.WithoutCancel(ctx), "compact", params, nil)
	return cmp.Or(ctx.Err(), err)
}
