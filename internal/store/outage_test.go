//go:build postgres

package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed/pgtest"
)

func TestRestartsInMidStreamLoseAndDoubleNothing(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	s := openAt(t, server.URL(t))
	ctx := t.Context()
	streaming, stop := context.WithCancel(ctx)
	defer stop()
	var working sync.WaitGroup
	var sent [3]atomic.Int64
	for i := range sent {
		id := fmt.Sprint(i)
		w := another(t, s, Session{ID: id})
		working.Go(func() {
			var heard int64
			for streaming.Err() == nil {
				n := sent[i].Add(1)
				w.Append(event.Event{Data: event.Progress{Text: fmt.Sprint(n)}})
				err := errors.Join(s.Enqueue(ctx, id, Entry{Run: fmt.Sprint(n)}, Parcel{}), w.Flush())
				for e, failure := range s.Events(ctx, id, Range{After: heard}) {
					if heard++; failure != nil || e.Seq != heard || e.Data != (event.Progress{Text: fmt.Sprint(heard)}) {
						err = errors.Join(err, failure, fmt.Errorf("event %d is %+v", heard, e))
					}
				}
				if err != nil || heard != n {
					t.Errorf("%d of %d events: %v", heard, n, err)
					stop()
				}
			}
		})
	}
	progress := func() {
		for from := sent[0].Load(); sent[0].Load() < from+10 && streaming.Err() == nil; {
			time.Sleep(time.Millisecond)
		}
	}
	for _, halt := range []func(testing.TB){server.Stop, server.Crash} {
		progress()
		halt(t)
		server.Start(t)
	}
	progress()
	stop()
	working.Wait()
	for i := range sent {
		same(t, len(must(s.Queue(ctx, fmt.Sprint(i)))), int(sent[i].Load()))
	}
}

// A link stands between a store and its server.
type link struct {
	sends atomic.Int64
	// fault, once, takes the place of the next write that has the text "marked".
	fault atomic.Pointer[func(conn net.Conn, data []byte)]
}

type linked struct {
	net.Conn
	*link
	cut atomic.Bool
}

func (c *linked) Write(data []byte) (int, error) {
	c.sends.Add(1)
	if bytes.Contains(data, []byte("marked")) {
		if fault := c.fault.Swap(nil); fault != nil {
			c.cut.Store(true)
			(*fault)(c.Conn, bytes.Clone(data))
		}
	}
	if c.cut.Load() {
		return 0, net.ErrClosed
	}
	return c.Conn.Write(data)
}

func (c *linked) Read(data []byte) (int, error) {
	if c.cut.Load() {
		return 0, net.ErrClosed
	}
	return c.Conn.Read(data)
}

// Close leaves the server's end open after a cut, as a broken network does.
func (c *linked) Close() error {
	if c.cut.Load() {
		return nil
	}
	return c.Conn.Close()
}

func throughLink(t *testing.T) (*Store, *link) {
	s, l := openAt(t, pgtest.URL(t)), &link{}
	config := s.pg.pool.Config()
	config.ConnConfig.RuntimeParams["lock_timeout"] = "100ms"
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return false }
	dial := config.ConnConfig.DialFunc
	config.ConnConfig.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		return &linked{Conn: conn, link: l}, err
	}
	s.pg.pool.Close()
	s.pg.pool = must(pgxpool.NewWithConfig(t.Context(), config))
	return s, l
}

func TestCommitInDoubtHappensOnce(t *testing.T) {
	t.Parallel()
	s, l := throughLink(t)
	ctx := t.Context()
	must(0, s.Create(ctx, Session{ID: "s"}))
	var want int64
	// add has the fault strike the one exchange of a write that is not idempotent.
	add := func(fault func(net.Conn, []byte)) {
		l.fault.Store(&fault)
		must(0, s.write(ctx, func(tx *batch) { tx.exec(`UPDATE sessions SET updated = updated + 1, title = $1`, "marked") }))
		want++
	}
	added := func() int64 { return must(one[int64](ctx, s.db, `SELECT updated - created FROM sessions`)) }
	// deliver sends the rest, and returns when the server has dealt with it and hung up.
	deliver := func(conn net.Conn, data []byte) {
		defer conn.Close()
		_ = conn.SetDeadline(time.Time{})
		_, _ = conn.Write(append(data, "X\x00\x00\x00\x04"...))
		_, _ = io.Copy(io.Discard, conn)
	}

	add(deliver) // only the answer is lost
	same(t, added(), want)

	var late func()
	add(func(conn net.Conn, data []byte) { late = func() { deliver(conn, data) } })
	late() // the first attempt arrives after the second
	same(t, added(), want)

	add(func(conn net.Conn, data []byte) { // the first stalls before its COMMIT, with its rows locked
		half := bytes.Index(data, []byte("marked")) + 40
		must(conn.Write(data[:half]))
		late = func() { deliver(conn, data[half:]) }
	})
	late()
	same(t, added(), want)
}

func TestGroupCommitIsOneRoundTrip(t *testing.T) {
	s, l := throughLink(t)
	w := another(t, s, Session{ID: "s"})
	group := []*entry{
		{event: event.Event{Data: event.RunStarted{}}}, {event: event.Event{Data: event.MessageUser{Text: "hello"}}},
		{change: func(tx *batch) { tx.bind("s", Binding{NativeID: "n"}) }}, {event: event.Event{Data: event.RunCompleted{}}},
	}
	for round := range int64(2) { // the first prepares the statements
		for i, e := range group {
			e.event.Run, e.event.Seq = fmt.Sprint(round), 4*round+int64(i)
		}
		l.sends.Store(0)
		must(0, w.commit(group, 4*round, 4*round+4))
	}
	same(t, l.sends.Load(), 1)
}

func TestLongOutageIsAnErrorAndThenPasses(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	s := openAt(t, server.URL(t))
	ctx := t.Context()
	server.Stop(t)

	impatient, cancel := context.WithTimeout(ctx, 20*time.Millisecond)
	defer cancel()
	s.pg.pool.Reset() // on a connection from before, the write would be in doubt
	fails(t, s.Trust(impatient, "/w"), context.DeadlineExceeded)

	s.pg.outage.patience = 50 * time.Millisecond
	fails(t, s.Trust(ctx, "/w"), ErrUnavailable)
	_, err := s.Trusted(ctx, "/w")
	fails(t, err, ErrUnavailable)

	s.pg.outage.patience = patience
	server.Start(t)
	same(t, must(s.Trusted(ctx, "/w")), false)
}

func TestWriterStopsIfTheDatabaseHasLostItsCommits(t *testing.T) {
	s, w := owned(t)
	logRun(w, "r", event.Progress{}, event.Progress{})
	must(0, s.db.exec(t.Context(), `WITH lost AS (DELETE FROM events WHERE seq = 2) UPDATE sessions SET last_seq = 1`))
	w.Append(event.Event{Data: event.Progress{}})
	fails(t, w.Flush(), ErrFenced)
	same(t, len(read(t, s)), 1)
}
