package lease

import (
	"context"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/reins/reins/internal/store"
)

// A Term is the time for which a process is alive under one id. All that it
// takes, it takes in a term, and loses with it.
type Term struct {
	// ID is that of a row in the table of processes.
	ID string

	ctx       context.Context
	cancel    context.CancelCauseFunc
	deadline  atomic.Pointer[time.Time]
	timer     *time.Timer
	succeeded chan struct{}
	// pulse dies with the process, so that those of the same home need not wait out its lease.
	pulse *flock.Flock
}

func (p *Process) newTerm() (*Term, error) {
	t := &Term{ID: store.NewID("process"), succeeded: make(chan struct{})}
	t.pulse = flock.New(p.pulsePath(t.ID))
	if err := t.pulse.Lock(); err != nil {
		return nil, err
	}
	t.ctx, t.cancel = context.WithCancelCause(context.Background())
	t.timer = time.AfterFunc(p.self.Lease, t.lapse)
	t.renewed(time.Now(), p.self.Lease)
	return t, nil
}

func (p *Process) pulsePath(id string) string { return filepath.Join(p.runDir, id+".lock") }

// died reports whether a process of this home is known to have ended.
func (p *Process) died(id string) bool {
	pulse := flock.New(p.pulsePath(id), flock.SetFlag(os.O_RDONLY))
	defer pulse.Close()
	free, _ := pulse.TryRLock()
	return free
}

// Context ends with the term, and has [store.ErrLapsed] as its cause.
func (t *Term) Context() context.Context { return t.ctx }

// Lapsed reports whether the term is over. It asks the clock, since a process
// that has just been thawed may get here before any timer has fired.
func (t *Term) Lapsed() bool {
	if time.Now().After(*t.deadline.Load()) {
		t.lapse()
	}
	return t.ctx.Err() != nil
}

func (t *Term) lapse() { t.cancel(store.ErrLapsed) }

// renewed notes a renewal that was asked for at that time. The last tenth of
// the lease is left for stopping what must not outlast it.
func (t *Term) renewed(asked time.Time, lease time.Duration) {
	deadline := asked.Add(lease - lease/10)
	t.deadline.Store(&deadline)
	t.timer.Reset(time.Until(deadline))
}

func (t *Term) end() {
	t.lapse()
	t.timer.Stop()
	_ = t.pulse.Close()
}

// Insist repeats the giving up of something until that succeeds, or is done by
// the end of the term. Otherwise a live process would hold it for ever.
func (t *Term) Insist(giveUp func(context.Context) error) {
	for !t.Lapsed() && giveUp(t.ctx) != nil {
		pause(t.ctx, redial)
	}
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
