package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// trapSignals returns a context that the first SIGINT or SIGTERM ends, with an
// [exitError] as its cause, and a channel that the second closes. A third has its
// usual effect.
func trapSignals() (context.Context, <-chan struct{}) {
	// A closed stdout becomes an error of the write. To ignore the signal would
	// have the same effect, but harnesses would inherit that.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	ctx, cancel := context.WithCancelCause(context.Background())
	insisted := make(chan struct{})
	go func() {
		code := exitCancelled
		if <-signals == syscall.SIGTERM {
			code = exitTerminated
		}
		cancel(&exitError{code: code})
		<-signals
		close(insisted)
		signal.Stop(signals)
	}()
	return ctx, insisted
}
