// Package upkeep moves a home's own store into a shared one, and prunes either.
package upkeep

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/calendar"
	"github.com/reins/reins/internal/durable"
	"github.com/reins/reins/internal/flow"
	"github.com/reins/reins/internal/store"
)

// Copy adds what the home's own store has to the runtime's, which must be shared.
// It fails with [os.ErrNotExist] if the home has none, and with a [store.ClashError]
// if something stands in the way.
func Copy(ctx context.Context, rt *reins.Runtime) (store.Copied, error) {
	home, flows := backstage.UpkeepOf(rt), flow.New(rt)
	own, err := store.Peek(ctx, home.OwnStore)
	if err != nil {
		return store.Copied{}, err
	}
	defer own.Close()
	if calendar.Kept(home.DataDir) {
		return store.Copied{}, store.ClashError{"a server is running on this home's own store, and would fire its schedules too; stop it first"}
	}
	flowSessions, err := own.Sessions(ctx, store.Filter{Group: flow.Group})
	if err != nil {
		return store.Copied{}, err
	}
	if len(flowSessions) > 0 { // or each would launch it anew
		journals, err := durable.Use(ctx, backstage.Of(rt))
		if err != nil {
			return store.Copied{}, err
		}
		defer journals.Release()
	}
	copied, err := store.Copy{
		Alive: func(client string) bool { return held(filepath.Join(home.RunDir, client+".lock")) },
		// Nobody may find a flow without its journal, or its steps would run again.
		Prepare: func(ctx context.Context, session, group string) error {
			if group != flow.Group {
				return nil
			}
			return flows.ImportJournal(ctx, session, filepath.Join(home.SessionsDir, session))
		},
	}.Run(ctx, own, backstage.Of(rt).Store)
	if err != nil {
		return copied, err
	}
	if err := home.PinCheckpoints(context.WithoutCancel(ctx)); err != nil {
		return copied, fmt.Errorf("all is copied, but deleting a session with --database none could take its copy's checkpoints; copy again: %w", err)
	}
	if err := adopt(ctx, rt, flowSessions); err != nil {
		return copied, fmt.Errorf("all is copied, but not every interrupted flow is queued; copy again for that: %w", err)
	}
	return copied, nil
}

// adopt closes the runs that dead processes left, and queues the interrupted flows.
func adopt(ctx context.Context, rt *reins.Runtime, sessions []store.Session) error {
	_, err := backstage.Of(rt).Sweep(ctx)
	flows := flow.New(rt)
	for _, session := range sessions {
		if failure := flows.Adopt(ctx, session.ID); !errors.Is(failure, reins.ErrNotFound) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

// held reports whether a process has the lock on a file.
func held(path string) bool {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}
