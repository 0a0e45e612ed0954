package driver

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/reins/reins/event"
)

var (
	// ErrSessionGone means that the harness does not have the native session.
	// The prompt never reached the model, so the core may send it to a new one.
	ErrSessionGone = errors.New("driver: native session gone")

	// ErrNotKept, joined to the error of a Prompt, means that the native
	// session does not hold that turn. The core will hand it over later.
	ErrNotKept = errors.New("driver: turn not kept in the native session")
)

// An Error is a failure with a portable code. Any other error that a driver
// returns counts as [event.CodeError].
type Error struct {
	Code event.Code
	// Err is the cause. The core adds the harness's name.
	Err error
	// Fix is the next step, as a sentence. If it is empty, the core gives the
	// usual one for Code.
	Fix string
	// Resets is when a rate limit or an overload ends, if the harness tells.
	// If it is zero, the core looks in Err for words such as "try again in 20s".
	Resets time.Time
}

// Errorf returns an [*Error] with a formatted cause.
func Errorf(code event.Code, format string, args ...any) *Error {
	return &Error{Code: code, Err: fmt.Errorf(format, args...)}
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// CodeForStatus classifies the HTTP status of a failed model request. Zero
// stands for a service that could not be reached.
func CodeForStatus(status int) event.Code {
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return event.CodeNeedsLogin
	case status == http.StatusTooManyRequests, status == http.StatusPaymentRequired:
		return event.CodeRateLimited
	case status == http.StatusRequestEntityTooLarge:
		return event.CodeTooLarge
	case status >= http.StatusInternalServerError:
		return event.CodeOverloaded
	}
	return event.CodeError
}
