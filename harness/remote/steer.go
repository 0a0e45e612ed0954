package remote

import (
	"context"
	"errors"
	"net/http"

	"github.com/reins/reins/internal/api/rest"
)

var errNotJoined = errors.New("the message did not join the turn")

// A message steers a run. logged is closed when the far log has it.
type message struct {
	text   string
	logged chan struct{}
}

// Steer sends the text once, as it has no idempotency key. If the reply is lost,
// the far log shows by the end of the run whether it joined.
func (c *conn) Steer(_ context.Context, text string) error {
	t := c.turn.Load()
	if t == nil {
		return errNotJoined
	}
	select {
	case <-t.started:
	case <-t.ctx.Done():
		return errNotJoined
	}
	m := &message{string([]rune(text)), make(chan struct{})} // as JSON will have it, if it is not UTF-8
	t.steering.Store(m)
	defer t.steering.Store(nil)

	ctx, cancel := context.WithCancel(t.ctx)
	defer cancel()
	reply := make(chan error, 1)
	go func() {
		reply <- c.server.send(ctx, call{method: http.MethodPost, path: t.runPath + "/steer", in: rest.Steer{Text: text, JoinOnly: true}, slow: true})
	}()
	for {
		select {
		case <-m.logged:
			return nil
		case err := <-reply:
			if err != nil && !mayHaveArrived(err) {
				return err
			}
		case <-t.ctx.Done():
			select {
			case <-m.logged:
				return nil
			default:
				return errNotJoined
			}
		}
	}
}

// heard takes a message of the user's from the far log. The first is the prompt,
// and one that was not sent from here is shown.
func (t *turn) heard(text string) {
	switch m := t.steering.Load(); {
	case !t.prompted:
		t.prompted = true
	case m != nil && m.text == text && t.steering.CompareAndSwap(m, nil):
		close(m.logged)
	default:
		t.notify("On the server at %s, somebody added to the turn: %s", t.server.URL, text)
	}
}
