package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/mandate"
)

// longestRenewal bounds the time between two renewals of a tether, which are also
// how a link that fails in silence is noticed.
const longestRenewal = 5 * time.Second

// A turn is one run of the far side's.
type turn struct {
	*conn
	sink mandate.Sink
	// key names its tether. A compaction has none.
	key string

	// ctx outlasts a cancel, as the far run's end is still to be read. The
	// goroutines of beside end with it.
	ctx    context.Context
	end    context.CancelCauseFunc
	beside sync.WaitGroup

	// runPath is set before started is closed.
	runPath string
	started chan struct{}
	// steering is the message on its way to the run, if there is one.
	steering atomic.Pointer[message]

	// The rest belongs to the goroutine that reads the stream.
	requests map[string]*relay
	prompted bool
	last     event.Data
}

func newTurn(c *conn, sink mandate.Sink, key string) *turn {
	t := &turn{conn: c, sink: sink, key: key, started: make(chan struct{}), requests: map[string]*relay{}}
	t.ctx, t.end = context.WithCancelCause(c.life)
	return t
}

func (t *turn) close() {
	t.end(nil)
	t.beside.Wait()
}

func (t *turn) tetherPath() string { return sessionPath(t.session) + "/tethers/" + t.key }

// follow passes on the events of a run up to its end, and stops it if ctx ends.
func (t *turn) follow(ctx context.Context, run string) error {
	t.runPath = sessionPath(t.session) + "/runs/" + url.PathEscape(run)
	close(t.started)
	suspect := make(chan error, 1)
	t.beside.Go(func() { t.tend(ctx, suspect) })

	f := follower{server: t.server, path: t.runPath + "/events", suspect: suspect, progress: func(text string) {
		t.sink.Emit(event.Progress{Text: text})
	}}
	err := f.follow(t.ctx, t.take)
	if t.last != nil {
		return t.outcome(ctx)
	}
	err = cmp.Or(context.Cause(t.ctx), err)
	t.abandon(t.cancelCall())
	switch s := t.server; {
	case ctx.Err() != nil:
		t.notify("The server at %s has not confirmed the stop. It is told when the link is back, and stops by itself within %v.", s.URL, s.Patience)
		return ctx.Err()
	case isOutage(err):
		return &driver.Error{
			Code: event.CodeInterrupted, Err: fmt.Errorf("the link to %s did not come back (%w), so the turn is stopped on both sides", s.URL, err),
			Fix: "Send another prompt to carry on. To wait longer, raise " + s.setting("`patience`") + ".",
		}
	case refused(err, rest.NotFound):
		return driver.Errorf(event.CodeInterrupted, "the server at %s no longer has the turn", s.URL)
	default:
		return s.explain(err)
	}
}

// tend renews the tether until ctx ends, and then has the run stopped.
func (t *turn) tend(ctx context.Context, suspect chan<- error) {
	renewing, stop := context.WithCancel(t.ctx)
	defer stop()
	defer context.AfterFunc(ctx, stop)()
	ticker := time.NewTicker(min(longestRenewal, max(t.server.Patience/5, time.Millisecond)))
	defer ticker.Stop()
	for renewing.Err() == nil {
		select {
		case <-renewing.Done():
		case <-ticker.C:
			t.renew(renewing, suspect)
		}
	}
	if t.ctx.Err() == nil {
		_ = t.server.do(t.ctx, t.cancelCall()) // the stream shows what came of it
	}
}

func (t *turn) renew(ctx context.Context, suspect chan<- error) {
	if t.key == "" {
		return
	}
	try, cancel := context.WithTimeoutCause(ctx, t.server.Patience/3, errSilent) // which leaves time for another
	defer cancel()
	if err := t.server.send(try, call{method: http.MethodPut, path: t.tetherPath()}); isOutage(err) && ctx.Err() == nil {
		t.server.hangUp()
		select {
		case suspect <- err:
		default:
		}
	}
}

func (t *turn) cancelCall() call { return call{method: http.MethodPost, path: t.runPath + "/cancel"} }

// withdraw takes back a prompt that may be on its way, and returns ctx's error.
func (t *turn) withdraw(ctx context.Context) error {
	cut := call{method: http.MethodDelete, path: t.tetherPath()}
	if t.key != "" && t.server.do(t.ctx, cut) != nil {
		t.abandon(cut)
	}
	return ctx.Err()
}

// abandon goes on trying to stop a run after its turn has given up, for as long as
// its tether would hold and the runtime lasts.
func (t *turn) abandon(stop call) {
	s := t.server
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer s.hangUp()
		_ = s.do(ctx, stop) // the tether is left
	}()
	t.cfg.DriverScope.Defer(func(closing context.Context) error {
		select {
		case <-done:
		case <-closing.Done():
		}
		cancel()
		<-done
		return nil
	})
}

// outcome is that of a run whose last event has come.
func (t *turn) outcome(ctx context.Context) error {
	var err error
	var unsent bool
	switch d := t.last.(type) {
	case event.RunCompleted:
		if d.Output != nil {
			t.sink.Structured(d.Output)
		}
	case event.RunFailed:
		err, unsent = t.server.failed(d), d.Unsent
	case event.RunCancelled:
		err, unsent = t.server.cancelled(d), d.Unsent
	}
	if err = cmp.Or(ctx.Err(), err); unsent {
		return errors.Join(err, driver.ErrNotKept)
	}
	return err
}
