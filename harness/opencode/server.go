package opencode

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/wire"
)

var errStopped = driver.Errorf(event.CodeCrashed, "was stopped")

// A server is one "opencode serve".
type server struct {
	client
	key   [sha256.Size]byte
	scope driver.Scope
	// greeting is what the plugin is told as it loads.
	greeting greeting

	// life ends with the server, and its cause says why.
	life context.Context
	end  context.CancelCauseFunc
	// ready is closed once the server listens and so do we.
	ready chan struct{}
	// retired is set if it is in a state that no further session should meet.
	retired atomic.Bool
	tasks   sync.WaitGroup

	folders folders
	// sessions has the *conn of each native session, its subagents' included.
	sessions sync.Map
}

func startServer(h driver.Harness, l launch, g greeting) *server {
	s := &server{key: l.key(), greeting: g, ready: make(chan struct{})}
	s.life, s.end = context.WithCancelCause(context.Background())
	s.client = client{password: rand.Text(), transport: new(http.Transport), blame: s.blame}
	s.scope.Defer(func(context.Context) error {
		s.end(errStopped)
		s.tasks.Wait()
		s.transport.CloseIdleConnections()
		return nil
	})
	s.tasks.Go(func() { s.end(s.run(h, l)) })
	return s
}

func (s *server) usable() bool { return s.life.Err() == nil && !s.retired.Load() }

// run returns when the server can serve no more.
func (s *server) run(h driver.Harness, l launch) error {
	access, err := s.serveGate()
	if err = cmp.Or(err, writeFiles(h.DataDir)); err != nil {
		return err
	}
	env := append([]string{"OPENCODE_SERVER_PASSWORD=" + s.password, "OPENCODE_REINS_GATE=" + access}, l.Env...)
	unlock, err := lockFreshHome(s.life, h)
	if err != nil {
		return err
	}
	defer unlock()
	process, err := h.Start(s.life, driver.Command{Args: l.Args, Env: env, Dir: cmp.Or(l.Dir, h.DataDir), Scope: &s.scope, Shared: true})
	if err != nil {
		return err
	}
	var following sync.WaitGroup
	defer following.Wait()
	for line, err := range wire.Lines(process) {
		if err != nil {
			s.end(err)
			return err
		}
		if address, ok := bytes.CutPrefix(line, []byte("opencode server listening on ")); ok && s.url == "" {
			if s.url = string(address); !strings.HasPrefix(s.url, "http://"+loopback+":") {
				return fmt.Errorf("listens on %s, and not on loopback alone", address)
			}
			following.Go(func() { s.follow(sync.OnceFunc(func() { unlock(); close(s.ready) })) })
		}
	}
	err = exitError(process.Wait())
	s.end(err)
	return err
}

// lockFreshHome makes servers take turns until one has set up the database, as
// those that try at once die on its lock.
func lockFreshHome(ctx context.Context, h driver.Harness) (unlock func(), err error) {
	const pause = 50 * time.Millisecond
	lock := flock.New(filepath.Join(h.DataDir, "start.lock"))
	if _, err := lock.TryLockContext(ctx, pause); err != nil {
		return nil, fmt.Errorf("waiting for another OpenCode to start: %w", err)
	}
	unlock = func() { _ = lock.Unlock() } // at worst it lasts as long as this process
	if fspath.Exists(database(h)) {
		unlock()
	}
	return unlock, nil
}

func (s *server) awaitReady(ctx context.Context) error {
	select {
	case <-s.ready:
		return nil
	case <-s.life.Done():
		return context.Cause(s.life)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// blame explains a broken connection, which is how the server's death shows first.
func (s *server) blame(ctx context.Context, err error) error {
	const lag = 2 * time.Second
	select {
	case <-s.life.Done():
		return context.Cause(s.life)
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(lag):
		s.retired.Store(true)
		return driver.Errorf(event.CodeCrashed, "lost the connection to the server: %w", err)
	}
}

// owner returns the conn of a session or of its ancestor, or nil.
func (s *server) owner(ctx context.Context, dir, id string) *conn {
	if c := s.known(id); c != nil || !validID(id) {
		return c
	}
	var child session
	if s.call(ctx, dir, "GET /session/"+id, nil, &child) != nil {
		return nil
	}
	c := s.owner(ctx, dir, child.Parent)
	if c != nil {
		s.sessions.Store(id, c)
	}
	return c
}

func (s *server) known(id string) *conn {
	held, _ := s.sessions.Load(id)
	c, _ := held.(*conn)
	return c
}

// forget makes the gate refuse every session of c's.
func (s *server) forget(c *conn) {
	for id := range s.sessions.Range {
		s.sessions.CompareAndDelete(id, c)
	}
}
