// Package mount connects to the user's MCP servers and presents their tools as ours.
package mount

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/tool"
)

// Options are what a server takes from its session.
type Options struct {
	// Dir is the workspace.
	Dir string
	// Env is the whole base environment, and the source of ${NAME}.
	Env []string
	// Lock is for [proc.Spec].
	Lock string
	// Start limits the time to connect and list. Zero is a minute.
	Start time.Duration
}

// A Listing is what a server offers. It is never modified.
type Listing struct {
	// Area is the server's adapted name, with which each tool's name starts.
	Area string
	// Instructions are the server's own.
	Instructions string
	// Tools outlast a failure, since a call to one starts the server again.
	Tools []tool.Tool
	// Err is why the last attempt to connect failed. It holds no secret, and
	// does not name the server.
	Err error
}

// A Server is one of the user's MCP servers, over all its restarts.
type Server struct {
	name string
	def  config.MCP
	opts Options

	// open ends when Close is called, and patient when it will wait no longer.
	open, patient    context.Context
	shutdown, hasten context.CancelFunc
	work             sync.WaitGroup
	ready            <-chan struct{}
	listing          atomic.Pointer[Listing]

	mu      sync.Mutex
	latest  *attempt
	offered offer
	names   names
}

// An attempt to connect has a conn or an err once it is done.
type attempt struct {
	done chan struct{}
	conn *conn
	err  error
}

var errClosed = errors.New("it has been closed")

// Start returns at once, and connects in the background.
func Start(name string, def config.MCP, opts Options) *Server {
	opts.Start = cmp.Or(opts.Start, time.Minute)
	s := &Server{name: name, def: def, opts: opts, names: newNames(name)}
	s.open, s.shutdown = context.WithCancel(context.Background())
	s.patient, s.hasten = context.WithCancel(context.Background())
	s.mu.Lock()
	defer s.mu.Unlock()
	s.begin()
	s.ready = s.latest.done
	return s
}

// Ready is closed when the first attempt has succeeded or failed.
func (s *Server) Ready() <-chan struct{} { return s.ready }

// Listing is nil until Ready, and then the same pointer until something changes.
func (s *Server) Listing() *Listing {
	if !closed(s.ready) {
		return nil
	}
	return s.listing.Load()
}

// Retry connects again in the background, if the last attempt failed.
func (s *Server) Retry() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if closed(s.latest.done) && s.latest.err != nil {
		s.begin()
	}
}

// Close ends the calls in flight and the server, by force once ctx is done. It
// returns when nothing is left running, and may be called many times.
func (s *Server) Close(ctx context.Context) error {
	s.mu.Lock()
	s.shutdown()
	s.mu.Unlock()
	defer s.hasten()
	defer context.AfterFunc(ctx, s.hasten)()
	s.work.Wait()
	return nil
}

// connection returns a live connection, after a restart if need be.
func (s *Server) connection(ctx context.Context) (*conn, error) {
	s.mu.Lock()
	if a := s.latest; closed(a.done) && (a.err != nil || a.conn.life.Err() != nil) {
		s.begin()
	}
	a := s.latest
	s.mu.Unlock()
	select {
	case <-a.done:
		if s.open.Err() != nil {
			return nil, s.blame(errClosed)
		}
		return a.conn, a.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// begin starts an attempt, unless the server is closed. The caller holds mu.
func (s *Server) begin() {
	if s.open.Err() != nil {
		return
	}
	previous, a := s.latest, &attempt{done: make(chan struct{})}
	s.latest = a
	s.work.Go(func() {
		if previous != nil && previous.conn != nil {
			<-previous.conn.gone // it may hold a port or a lock
		}
		c, offered, err := s.connect()
		s.mu.Lock()
		if a.conn = c; err != nil {
			a.err, offered = s.blame(err), s.offered
		}
		s.publish(offered, err)
		close(a.done)
		s.mu.Unlock()
		if err == nil {
			s.follow(c)
		}
	})
}

// follow keeps the listing current for as long as c lives.
func (s *Server) follow(c *conn) {
	for {
		select {
		case <-c.life.Done():
			return
		case <-c.changed:
		}
		ctx, cancel := context.WithTimeout(c.life, s.opts.Start)
		offered, err := c.list(ctx)
		cancel()
		s.mu.Lock()
		// If it cannot list now, the old list is the best that we have.
		if err == nil && c.life.Err() == nil {
			s.publish(offered, nil)
		}
		s.mu.Unlock()
	}
}

// publish replaces the listing if it would differ. The caller holds mu.
func (s *Server) publish(offered offer, err error) {
	old := s.listing.Load()
	if old != nil && fmt.Sprint(old.Err) == fmt.Sprint(err) && reflect.DeepEqual(offered, s.offered) {
		return
	}
	s.offered = offered
	s.listing.Store(&Listing{Area: s.names.area, Instructions: offered.instructions, Tools: s.adapt(offered), Err: err})
}

func (s *Server) blame(err error) error { return fmt.Errorf("MCP server %q: %w", s.name, err) }

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
