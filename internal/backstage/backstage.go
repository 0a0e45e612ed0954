// Package backstage gives the layers above package reins those parts of a
// runtime that are no promise to its embedders.
package backstage

import (
	"context"
	"time"

	"github.com/gofrs/flock"

	"github.com/reins/reins/internal/lease"
	"github.com/reins/reins/internal/store"
)

const lockAgain = 10 * time.Millisecond

// Of returns the stage of a *reins.Runtime. Package reins sets it.
var Of func(runtime any) Stage

// A Stage is good until its runtime is closed.
type Stage struct {
	Store *store.Store
	// Database is the URL of a shared store. It may hold a password.
	Database string
	// Process is nil unless the store is shared.
	Process *lease.Process
	// Sweep closes the runs that dead and lapsed processes left in a shared store,
	// and returns the sessions that had any. Many may call it at once.
	Sweep func(context.Context) (sessions []string, err error)
}

// Lock waits for a lock that excludes all who use the store: the one of that
// name if the store is shared, and otherwise the file.
func (s Stage) Lock(ctx context.Context, name, file string) (unlock func(), err error) {
	if s.Process != nil {
		return s.Process.Lock(ctx, name)
	}
	lock := flock.New(file)
	if _, err := lock.TryLockContext(ctx, lockAgain); err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}

// OnRequest is the reason of a run that a person cancelled. Any other means that
// its process ended.
const OnRequest = "cancelled on request"
