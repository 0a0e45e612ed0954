package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"syscall"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/nospace"
)

// The exit codes, on which scripts depend.
const (
	exitDone        = 0
	exitFailed      = 1
	exitUsage       = 2
	exitTimeout     = 3
	exitNoHarness   = 4
	exitDenied      = 5
	exitRateLimited = 6
	exitCancelled   = 130
	exitTerminated  = 143
)

// An exitError carries its own code. Its message is empty if all has been said.
type exitError struct {
	code    int
	message string
}

func (e *exitError) Error() string { return e.message }

func usagef(format string, args ...any) error {
	return &exitError{exitUsage, fmt.Sprintf(format, args...)}
}

func exitCode(err error) int {
	if e, ok := errors.AsType[*exitError](err); ok {
		return e.code
	}
	if e, ok := errors.AsType[*reins.Error](err); ok {
		switch e.Code {
		case event.CodeTimeout:
			return exitTimeout
		case event.CodeNotInstalled, event.CodeNeedsLogin:
			return exitNoHarness
		case event.CodeRateLimited:
			return exitRateLimited
		}
	}
	switch {
	case errors.Is(err, reins.ErrInvalid), errors.Is(err, reins.ErrNotFound), errors.Is(err, reins.ErrNameTaken):
		return exitUsage
	case errors.Is(err, reins.ErrCancelled):
		return exitCancelled
	}
	return exitFailed
}

// report tells the person of the command's error, and returns the exit code.
func (a *app) report(ctx context.Context, err error) int {
	if a.parting != "" {
		defer a.hint(a.parting)
	}
	if err == nil || readerGone(err) {
		return exitDone
	}
	if ctx.Err() != nil { // whatever went wrong came of the signal
		err = context.Cause(ctx)
	}
	if err.Error() != "" {
		a.Err.Line(console.Red("reins: "), console.Plain(nospace.Explain(err).Error()))
	}
	return exitCode(err)
}

// readerGone reports whether err says that stdout was closed, as by `| head`.
func readerGone(err error) bool {
	const errorNoData = syscall.Errno(232) // what Windows has for EPIPE
	unwritten, ok := errors.AsType[*fs.PathError](err)
	return ok && unwritten.Path == os.Stdout.Name() &&
		(errors.Is(err, syscall.EPIPE) || runtime.GOOS == "windows" && errors.Is(err, errorNoData))
}
