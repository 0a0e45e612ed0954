package opencode

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/transcript"
)

// A conn is one session, on a server that others may be using too.
type conn struct {
	driver       *opencode
	cfg          driver.Config
	hub          hub
	instructions string

	// life ends when the conn is released.
	life   context.Context
	launch launch
	// id is empty until there is something to keep, so that listing the models
	// leaves no empty session behind.
	id string
	// model is the latest turn's.
	model string
	// warned is set once the person has been told of a free model.
	warned  bool
	seat    *seat
	running atomic.Pointer[turn]
}

func (c *conn) Instruct(text string) { c.instructions = text }

func (c *conn) Open(ctx context.Context, id string) error {
	if id != "" && !validID(id) {
		return driver.ErrSessionGone
	}
	if err := c.start(ctx); err != nil || id == "" {
		return err
	}
	return c.adopt(ctx, "GET /session/"+id, nil)
}

func (c *conn) Fork(ctx context.Context, id string) error {
	if !validID(id) {
		return driver.ErrSessionGone
	}
	if err := c.start(ctx); err != nil {
		return err
	}
	return c.adopt(ctx, "POST /session/"+id+"/fork", table{})
}

func (c *conn) start(ctx context.Context) error {
	p, err := projectOf(c.cfg)
	if err != nil {
		return err
	}
	if c.launch, err = launchFor(c.cfg, p, c.hub.Hub); err != nil {
		return err
	}
	if p.off != "" {
		c.cfg.Host.Notify(event.Notice{Topic: "untrusted", Text: p.off})
	}
	if err := c.hub.connect(ctx, c.cfg.Scope); err != nil {
		return err
	}
	life, end := context.WithCancelCause(context.Background())
	c.cfg.Scope.Defer(func(context.Context) error { end(errStopped); return nil })
	c.life, c.model = life, c.cfg.Model
	if err := c.settle(ctx); err != nil {
		return err
	}
	c.offerCommands()
	return nil
}

// adopt makes the session that a call returns this conn's.
func (c *conn) adopt(ctx context.Context, route string, in any) error {
	var s session
	if err := c.seat.do(ctx, route, in, &s); err != nil {
		return sessionError(err)
	}
	if fspath.Real(s.Directory) != c.seat.dir { // its tools would run there, and not where the gate thinks
		return driver.ErrSessionGone
	}
	c.id = s.ID
	c.seat.sessions.Store(c.id, c)
	c.cfg.Host.Identify(c.id)
	return nil
}

// begin creates the session if need be. With a title, OpenCode asks no model for one.
func (c *conn) begin(ctx context.Context, firstPrompt string) error {
	if c.id != "" {
		return nil
	}
	return c.adopt(ctx, "POST /session", table{"title": cmp.Or(transcript.Title(firstPrompt), "Untitled")})
}
