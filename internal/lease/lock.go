package lease

import (
	"context"
	"time"

	"github.com/reins/reins/internal/store"
)

// A lock that is held is tried again after a wait that doubles between these.
const (
	firstWait   = 5 * time.Millisecond
	longestWait = 200 * time.Millisecond
)

// Lock waits for the lock of that name, which excludes this process's other
// callers too. It is lost when the term ends.
func (p *Process) Lock(ctx context.Context, name string) (unlock func(), err error) {
	for wait := firstWait; ; wait = min(2*wait, longestWait) {
		if unlock, err := p.TryLock(ctx, name); unlock != nil || err != nil {
			return unlock, err
		}
		pause(ctx, wait)
	}
}

// TryLock is like [Process.Lock], but returns nil if the lock is held.
func (p *Process) TryLock(ctx context.Context, name string) (unlock func(), err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	t, err := p.Term(ctx)
	if err != nil {
		return nil, err
	}
	ticket := store.NewID("ticket")
	unlock = func() {
		t.Insist(func(ctx context.Context) error { return p.store.Unlock(ctx, name, ticket) })
	}
	taken, err := p.store.Lock(ctx, name, t.ID, ticket)
	if err != nil { // it may have been taken all the same
		unlock()
	}
	if !taken {
		return nil, err
	}
	return unlock, nil
}
