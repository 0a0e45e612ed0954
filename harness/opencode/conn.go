package opencode

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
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
	// seat is the latest that the conn has taken.
	seat    *seat
	running atomic.Pointer[turn]
}

// A seat is a conn's place on a server.
type seat struct {
	*server
	dir     string
	paths   paths
	catalog catalog
	vacate  func(context.Context) error
}

func (s *seat) do(ctx context.Context, route string, in, out any) error {
	return s.call(ctx, s.dir, route, in, out)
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
	return c.settle(ctx, c.cfg.Model)
}

// adopt makes the session that a call returns this conn's.
func (c *conn) adopt(ctx context.Context, route string, in any) error {
	var s session
	if err := c.seat.do(ctx, route, in, &s); err != nil {
		return sessionError(err)
	}
	if realPath(s.Directory) != c.seat.dir { // its tools would run there, and not where the gate thinks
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
	title := transcript.Title(firstPrompt)
	if title == "" {
		title = "Untitled"
	}
	return c.adopt(ctx, "POST /session", table{"title": title})
}

// settle sees to it that the conn has a live server that offers the model. An
// endpoint's models are declared as a server starts, so a new one takes a move.
func (c *conn) settle(ctx context.Context, model string) error {
	g := greeting{Tools: c.hub.tools}
	offers := func(*server) bool { return true }
	if e := c.launch.Endpoint; e.URL != "" {
		g.Endpoint = &endpoint{Provider: endpointProvider, URL: e.URL + "/v1", Key: e.APIKey}
		described := section(merge(c.launch.Settings, c.cfg.Harness.Options), "provider", endpointProvider, "models", model)
		if c.seat != nil {
			g.Endpoint.Models = slices.Clone(c.seat.greeting.Endpoint.Models)
		}
		if model != "" && described == nil {
			g.Endpoint.Models = append(g.Endpoint.Models, model)
			offers = func(s *server) bool { return slices.Contains(s.greeting.Endpoint.Models, model) }
		}
	}
	if old := c.seat; old != nil {
		if old.life.Err() == nil && offers(old.server) {
			return nil
		}
		c.seat = nil
		if err := old.vacate(ctx); err != nil {
			return err
		}
	}
	s, err := c.take(ctx, g, offers)
	if err == nil {
		s.paths, err = s.load(ctx, s.dir)
	}
	if err == nil {
		s.catalog, err = s.readCatalog(ctx)
	}
	if err != nil {
		return errors.Join(err, s.vacate(ctx))
	}
	if c.seat = s; c.id != "" {
		s.sessions.Store(c.id, c)
	}
	return nil
}

// take returns a seat on a server of the conn's launch, even with an error.
func (c *conn) take(ctx context.Context, g greeting, offers func(*server) bool) (*seat, error) {
	if c.life == nil {
		var end context.CancelCauseFunc
		c.life, end = context.WithCancelCause(context.Background())
		c.cfg.Scope.Defer(func(context.Context) error { end(errStopped); return nil })
	}
	pool, key := c.driver.pool(c.cfg.DriverScope), c.launch.key()
	s := &seat{dir: realPath(c.cfg.Dir), server: pool.hold(
		func(s *server) bool { return s.key == key && offers(s) },
		func() *server { return startServer(c.cfg.Harness, c.launch, g) },
	)}
	s.enter(s.dir)
	var once sync.Once
	s.vacate = func(ctx context.Context) (err error) {
		once.Do(func() {
			s.forget(c)
			if c.running.Load() != nil { // it did not stop when asked, and killing it would hurt the others
				s.retired.Store(true)
			}
			var stopped bool
			if stopped, err = pool.release(ctx, s.server); !stopped {
				s.leave(ctx, s.dir)
			}
		})
		return err
	}
	c.cfg.Scope.Defer(s.vacate)
	return s, s.awaitReady(ctx)
}
