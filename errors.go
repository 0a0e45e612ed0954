package reins

import (
	"errors"
	"fmt"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/store"
)

var (
	// ErrInvalid marks a mistake in config, options or a prompt. Nothing was done.
	ErrInvalid = errors.New("reins: invalid input")
	// ErrNotFound means that there is no such session, run or request.
	ErrNotFound = store.ErrNotFound
	// ErrNameTaken means that another session has the name.
	ErrNameTaken = store.ErrNameTaken
	// ErrBusy means that the session has a run that has not ended.
	ErrBusy = store.ErrBusy
	// ErrAnswered means that another answer to the request came first.
	ErrAnswered = store.ErrAnswered
	// ErrCancelled is the result of a run that was cancelled.
	ErrCancelled = errors.New("the run was cancelled")
	// ErrClosed means that the runtime has been closed.
	ErrClosed = errors.New("reins: runtime closed")
)

// An Error is the failure of a run or of a harness.
type Error struct {
	Code event.Code
	// Message names the cause and the next step.
	Message string
	// Final is set when a resume of the run's flow would only fail again.
	Final bool
}

func (e *Error) Error() string { return e.Message }

// invalidError is [ErrInvalid] in the words of its cause.
type invalidError struct{ error }

func (e invalidError) Unwrap() []error { return []error{ErrInvalid, e.error} }

func invalid(format string, args ...any) error { return invalidError{fmt.Errorf(format, args...)} }
