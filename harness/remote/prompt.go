package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"slices"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/mandate"
)

func (c *conn) Prompt(ctx context.Context, p *driver.Turn) error {
	body := rest.NewRun{Prompt: p.Text, Schema: c.schema, Tether: c.server.Patience.Seconds()}
	if p.Context != "" {
		body.Prompt = p.Context + "\n\n" + p.Text
	}
	for _, f := range slices.Concat(p.Images, p.Files) {
		body.Attachments = append(body.Attachments, rest.Upload{Name: f.Name, MediaType: f.MediaType, Data: f.Data})
	}
	sink := p.Sink.(mandate.Sink)
	err := c.begin(ctx)
	if err == nil {
		body.Settings, err = c.settings(ctx, sink.Mandate(), p.Model, p.Effort)
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return errors.Join(err, driver.ErrNotKept)
	}
	err = c.run(ctx, sink, call{path: "/runs", key: rand.Text(), in: body})
	if err == nil {
		c.offerCommands(ctx)
	}
	return err
}

func (c *conn) Compact(ctx context.Context, s driver.Sink) error {
	sink := s.(mandate.Sink)
	settings, err := c.settings(ctx, sink.Mandate(), "", "")
	if err != nil {
		return err
	}
	return c.run(ctx, sink, call{path: "/compact", in: settings})
}

// run submits a run to the far session, and sees it through.
func (c *conn) run(ctx context.Context, sink mandate.Sink, submit call) error {
	t := newTurn(c, sink, submit.key)
	c.turn.Store(t)
	defer c.turn.Store(nil)
	defer t.close()

	var run rest.Run
	submit.method, submit.path, submit.out = http.MethodPost, sessionPath(c.session)+submit.path, &run
	err := c.server.send(ctx, submit)
	if isOutage(err) && ctx.Err() == nil {
		sink.Emit(event.Progress{Text: c.server.linkIs("down. Reconnecting")})
		err = c.server.do(ctx, submit)
	}
	switch {
	case err == nil:
		return t.follow(ctx, run.ID)
	case ctx.Err() != nil: // it may have arrived all the same
		return errors.Join(t.withdraw(ctx), driver.ErrNotKept)
	case refused(err, rest.NotFound):
		return driver.ErrSessionGone
	default:
		return errors.Join(c.server.explain(err), driver.ErrNotKept)
	}
}
