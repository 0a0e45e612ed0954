package opencode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

const abortAgain = 250 * time.Millisecond

// A turn ends when the server answers the request that began it. Events only
// bring its output sooner, so a dropped stream loses nothing.
type turn struct {
	*ledger
	conn *conn
	seat *seat
	// ctx ends when the turn is interrupted or over. calls outlasts it, until the
	// conn is released, as the server must be heard out.
	ctx, calls context.Context
	close      func()
	// like has what each of its prompts has.
	like prompt
	// asks has an entry for each request of the server's that has been taken up.
	asks sync.Map

	// steering is held while a message is added, and while the turn looks whether it is over.
	steering  sync.Mutex
	steerable bool
	steered   info
}

func (c *conn) newTurn(ctx context.Context, sink driver.Sink, model, effort, text string) (*turn, error) {
	ref, err := c.prepare(ctx, model, effort, text)
	if err != nil {
		return nil, err
	}
	if model == "" && c.seat.catalog.stranger && !c.warned {
		c.warned = true
		sink.Emit(event.Notice{Topic: "free_model", Text: fmt.Sprintf(
			"No model is chosen, so your prompts and the code that OpenCode reads go to %s, a free model on OpenCode's own service. "+
				"To use another, run `opencode auth login` or pass --model.", ref)})
	}
	t := &turn{conn: c, seat: c.seat, calls: c.life, like: prompt{Model: ref, Variant: effort}}
	t.ledger = newLedger(sink, c.id, c.seat.dir, c.seat.catalog, c.hub.has)
	ctx, cancel := context.WithCancel(ctx)
	t.ctx, t.close = ctx, func() {
		cancel()
		c.running.Store(nil)
	}
	t.steering.Lock() // until there is a prompt for a message to follow
	t.begun = sync.OnceFunc(t.steering.Unlock)
	context.AfterFunc(ctx, t.begun)
	c.running.Store(t)
	return t, nil
}

// run posts to one of the session's routes, and waits for all that comes of it.
func (t *turn) run(route string, body any) error {
	if err := t.ctx.Err(); err != nil {
		return errors.Join(err, driver.ErrNotKept)
	}
	t.steerable = route != "summarize"
	final, err := t.post(route, body)
	t.begun()
	for {
		t.steering.Lock()
		if _, refused := errors.AsType[*refusal](err); err == nil || refused {
			err = cmp.Or(t.reread(t.calls), err)
		}
		t.enterMessage(final)
		last := t.last()
		// A message that was stored after the last request began has had no answer.
		missed := t.steered.ID != "" && t.steered.ID != last.Parent && t.steered.Time.Created >= last.Time.Created
		again := t.like
		again.ID, t.steered = t.steered.ID, info{}
		t.steerable = missed && err == nil && last.Error == nil && t.ctx.Err() == nil
		goesOn := t.steerable
		t.steering.Unlock()
		if !goesOn {
			return t.outcome(last, err)
		}
		final, err = t.post("message", again) // under the same id, and so with the same parts
	}
}

// post returns the session's last message, if the route tells it. Once the turn is
// interrupted it aborts again and again, as an abort that overtakes its prompt does nothing.
func (t *turn) post(route string, body any) (final message, err error) {
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		var answer wire.Raw
		err = t.seat.do(t.calls, "POST /session/"+t.session+"/"+route, body, &answer)
		_ = wire.Unmarshal(answer, &final) // a compaction's is just true
	}()
	select {
	case <-answered:
		return final, err
	case <-t.ctx.Done():
	}
	for {
		_ = t.seat.do(t.calls, "POST /session/"+t.session+"/abort", nil, nil) // what matters is the answer
		select {
		case <-answered:
			return final, err
		case <-time.After(abortAgain):
		}
	}
}

func (t *turn) outcome(last info, err error) error {
	_, refused := errors.AsType[*refusal](err)
	switch reported := t.reported(); {
	case t.calls.Err() != nil:
		return context.Cause(t.calls)
	case errors.Is(sessionError(err), driver.ErrSessionGone):
		return driver.ErrSessionGone
	case err != nil && !refused:
		return err
	case t.ctx.Err() != nil:
		err = t.ctx.Err()
	case last.Error != nil:
		err = last.Error.err()
	case err != nil && reported != nil: // the answer itself hides the cause
		err = reported.err()
	case err == nil && last.Finish == "length":
		t.Emit(event.Notice{Topic: "truncated", Text: "The answer was cut off at the model's limit on output."})
	}
	if err != nil && !t.kept() {
		return errors.Join(err, driver.ErrNotKept)
	}
	return err
}

// steer stores a message, which the model gets with its next request.
func (t *turn) steer(ctx context.Context, text string) error {
	t.steering.Lock()
	defer t.steering.Unlock()
	if err := cmp.Or(ctx.Err(), t.ctx.Err()); err != nil || !t.steerable {
		return cmp.Or(err, errNoTurn)
	}
	p := t.like
	p.NoReply, p.Parts = true, []any{textPart{Type: "text", Text: text}}
	var stored message
	if err := t.seat.do(t.calls, "POST /session/"+t.session+"/message", p, &stored); err != nil {
		return err
	}
	t.steered = stored.Info
	return nil
}
