package place

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reins/reins/internal/cluster"
	"github.com/reins/reins/internal/durable"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/lease"
	"github.com/reins/reins/internal/store"
)

const (
	// tick is how often a node looks although nothing has rung, and how long a job rests after a fault.
	tick = time.Second
	// absenceKept is how long a node goes on looking for a folder before it must be asked again.
	absenceKept = 10 * time.Minute
)

// A Taker does a job, and returns when it has ended. After an error the job goes
// back in line. The context ends when the node stops, or loses its lease.
type Taker func(context.Context, *Ticket) error

// Takers has one for each kind of job.
type Takers struct{ Flow, Firing Taker }

// A Worker is a node's part in placing work: it assigns that of all, and does its own.
type Worker struct {
	*Board
	member *cluster.Member
	takers Takers
	logger *slog.Logger
	dbos   *durable.DBOS

	open    context.Context
	shut    context.CancelFunc
	running sync.WaitGroup
	// delivered is set while the queue has entries to be cleared away.
	delivered atomic.Bool

	mu sync.Mutex
	// taken has the tickets in hand.
	taken map[string]bool
	// absent has when each folder was last missed.
	absent map[string]time.Time
}

// Work starts a worker, which goes on until [Worker.Stop].
func (b *Board) Work(ctx context.Context, member *cluster.Member, takers Takers, logger *slog.Logger) (_ *Worker, err error) {
	w := &Worker{Board: b, member: member, takers: takers, logger: logger, taken: map[string]bool{}, absent: map[string]time.Time{}}
	w.open, w.shut = context.WithCancel(context.WithoutCancel(ctx))
	w.delivered.Store(true)
	if w.dbos, err = durable.Use(ctx, b.Stage, durable.Queue{Name: queueOf(member.Self()), Take: w.deliver}); err != nil {
		w.shut()
		return nil, err
	}
	w.running.Go(w.keepDispatching)
	w.running.Go(w.keepHouse)
	return w, nil
}

// Stop takes no more work. The runs that it has begun go on until the runtime
// is closed, and their jobs are then back in line.
func (w *Worker) Stop() {
	w.mu.Lock()
	w.shut()
	w.mu.Unlock()
	w.running.Wait()
	w.dbos.Release()
}

func (w *Worker) complain(doing string, err error, args ...any) {
	if err != nil && w.open.Err() == nil {
		w.logger.Warn(doing, append(args, "error", err)...)
	}
}

func (w *Worker) keepDispatching() {
	for w.open.Err() == nil {
		posted, changed, departed := w.Process.Heard(topic), w.Process.Heard(cluster.Topic), w.Process.Heard(lease.Departures)
		w.complain("placing work", w.dispatch(w.open))
		select {
		case <-posted:
		case <-changed:
		case <-departed:
		case <-time.After(tick):
		case <-w.open.Done():
		}
	}
}

func (w *Worker) deliver(id string) {
	w.delivered.Store(true)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.open.Err() == nil {
		w.running.Go(func() { w.complain("taking work", w.take(id), "id", id) })
	}
}

// take does a job, if it is this process's and not in hand already.
func (w *Worker) take(id string) error {
	term := w.Process.Latest()
	p, err := w.Store.Placement(w.open, id)
	if errors.Is(err, store.ErrNotFound) || err == nil && (p.Process != term.ID || !w.claim(p.Ticket)) {
		return nil
	} else if err != nil {
		return err
	}
	defer w.unclaim(p.Ticket)
	ctx, cancel := context.WithCancel(term.Context())
	defer cancel()
	defer context.AfterFunc(w.open, cancel)()

	t := &Ticket{board: w.Board, id: p.Ticket, term: term, member: w.member}
	if t.Job, err = jobOf(p); err == nil {
		err = w.do(ctx, t)
	}
	switch {
	case err == nil:
		t.Finish()
	case ctx.Err() != nil, errors.Is(err, ErrLost): // the end of the lease puts it back
	case errors.Is(err, ErrReturned):
		t.Return()
	default:
		w.complain("doing placed work", err, "id", id)
		select {
		case <-time.After(tick):
			t.Return()
		case <-ctx.Done():
		}
	}
	return nil
}

func (w *Worker) claim(ticket string) (first bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	first, w.taken[ticket] = !w.taken[ticket], true
	return first
}

func (w *Worker) unclaim(ticket string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.taken, ticket)
}

func (w *Worker) do(ctx context.Context, t *Ticket) error {
	if err := t.Held(ctx); err != nil { // it may have been done since it was read
		return err
	}
	if err := t.Require(t.Needs); err != nil { // the node may have changed since it was chosen
		return err
	}
	done, admitted := w.member.Admit()
	if !admitted {
		return ErrReturned
	}
	defer done()
	for _, dir := range t.Needs.Dirs {
		if !Absent(dir) {
			continue
		}
		err := w.Store.SetAbsent(ctx, t.term.ID, dir, true)
		w.mu.Lock()
		w.absent[dir] = time.Now()
		w.mu.Unlock()
		return cmp.Or(err, ErrReturned)
	}
	if t.Schedule != "" {
		return w.takers.Firing(ctx, t)
	}
	return w.takers.Flow(ctx, t)
}

// Absent reports whether this machine lacks a folder.
func Absent(dir string) bool { return !fspath.IsFolder(dir) }
