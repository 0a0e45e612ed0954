package opencode

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/reins/reins/internal/fspath"
)

// A seat is a conn's place on a server.
type seat struct {
	*server
	dir     string
	paths   paths
	catalog catalog
	// vacate gives it up, and may be called again.
	vacate func(context.Context) error
}

func (s *seat) do(ctx context.Context, route string, in, out any) error {
	return s.call(ctx, s.dir, route, in, out)
}

// settle sees to it that the conn has a live server that offers its model.
func (c *conn) settle(ctx context.Context) error {
	if c.seat != nil && c.seat.life.Err() == nil && c.seat.key == c.launch.key() && c.offered(c.seat.server) {
		return nil
	}
	g := c.greeting()
	if old := c.seat; old != nil {
		c.seat = nil
		if err := old.vacate(ctx); err != nil {
			return err
		}
	}
	s, err := c.take(ctx, g)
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

// offered is false for an endpoint's model that was not declared as s started.
func (c *conn) offered(s *server) bool {
	return s.greeting.Endpoint == nil || c.model == "" || slices.Contains(s.greeting.Endpoint.Models, c.model) ||
		section(merge(c.launch.Settings, c.cfg.Harness.Options), "provider", endpointProvider, "models", c.model) != nil
}

// greeting returns that of a new server, which keeps the models of the conn's last.
func (c *conn) greeting() greeting {
	g := greeting{Tools: c.hub.tools, Env: originals(c.cfg.Harness, c.launch.Env)}
	if e := c.launch.Endpoint; e.URL != "" {
		g.Endpoint = &endpoint{Provider: endpointProvider, URL: e.URL + "/v1", Key: e.APIKey}
		if c.seat != nil {
			g.Endpoint.Models = slices.Clone(c.seat.greeting.Endpoint.Models)
		}
		if c.model != "" {
			g.Endpoint.Models = append(g.Endpoint.Models, c.model)
		}
	}
	return g
}

// take returns a seat, even with an error.
func (c *conn) take(ctx context.Context, g greeting) (*seat, error) {
	pool, key := c.driver.pool(c.cfg.DriverScope), c.launch.key()
	s := &seat{dir: fspath.Real(c.cfg.Dir), server: pool.hold(
		func(s *server) bool { return s.key == key && c.offered(s) },
		func() *server { return startServer(c.cfg.Harness, c.launch, g) },
	)}
	notReady := s.awaitReady(ctx)
	if notReady == nil {
		s.enter(s.dir)
	}
	var once sync.Once
	s.vacate = func(ctx context.Context) (err error) {
		once.Do(func() {
			s.forget(c)
			if c.running.Load() != nil { // it did not stop when asked, and killing it would hurt the others
				s.retired.Store(true)
			}
			var stopped bool
			if stopped, err = pool.release(ctx, s.server); !stopped && notReady == nil {
				s.leave(s.dir)
			}
		})
		return err
	}
	c.cfg.Scope.Defer(s.vacate)
	return s, notReady
}
