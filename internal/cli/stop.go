package cli

import (
	"context"
	"sync"
	"time"

	"github.com/reins/reins"
)

// slowStore is how long a cancel may take to be stored before the person is told why nothing happens.
const slowStore = 2 * time.Second

// slowStop is how long a cancelled run may go on before the person is told how to kill it.
const slowStop = 500 * time.Millisecond

// stopOnEnd cancels the run when ctx ends, and kills it at the second signal,
// until the returned function is called. That returns the error of the cancel.
func (w *watcher) stopOnEnd(ctx context.Context, run *reins.Run) func() error {
	lasting, release := context.WithCancel(context.WithoutCancel(ctx))
	var unstored error
	var stopping sync.WaitGroup
	stopping.Go(func() {
		select {
		case <-ctx.Done():
		case <-lasting.Done():
			return
		}
		unstored = w.storeCancel(func() error { return run.Cancel(lasting) })
		select {
		case <-time.After(slowStop):
			w.hint("Stopping. Press Ctrl-C again to kill it.")
		case <-w.insisted:
		case <-lasting.Done():
		}
		select {
		case <-w.insisted:
			_ = run.Kill(lasting)
		case <-lasting.Done():
		}
	})
	return func() error {
		release()
		stopping.Wait()
		return unstored
	}
}

// storeCancel calls cancel, and says so if the database keeps it waiting.
func (w *watcher) storeCancel(cancel func() error) error {
	stored := make(chan error, 1)
	go func() { stored <- cancel() }()
	select {
	case err := <-stored:
		return err
	case <-time.After(slowStore):
		w.hint("Waiting for the database to store the cancel.")
		return <-stored
	}
}

// warnUncancelled says what becomes of work whose cancel never reached the database.
func (w *watcher) warnUncancelled() {
	w.warn("The cancel could not be stored, so the work may go on, or be taken up again. " +
		"When the database is back: reins cancel " + w.session.ref())
}
