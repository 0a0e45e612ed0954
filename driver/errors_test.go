package driver

import (
	"errors"
	"testing"

	"github.com/reins/reins/event"
)

func TestCodeForStatus(t *testing.T) {
	for status, want := range map[int]event.Code{
		0: event.CodeError, 400: event.CodeError, 401: event.CodeNeedsLogin, 402: event.CodeRateLimited,
		403: event.CodeNeedsLogin, 413: event.CodeTooLarge, 429: event.CodeRateLimited,
		500: event.CodeOverloaded, 529: event.CodeOverloaded,
	} {
		if got := CodeForStatus(status); got != want {
			t.Errorf("CodeForStatus(%d) = %s, want %s", status, got, want)
		}
	}
}

func TestErrorKeepsItsCause(t *testing.T) {
	cause := &ExitError{Status: 2, Stderr: "no such flag\n"}
	err := Errorf(event.CodeCrashed, "ended: %w", cause)
	if want := "ended: exit status 2: no such flag"; err.Error() != want || !errors.Is(err, cause) {
		t.Errorf("error = %q, want %q wrapping its cause", err, want)
	}
}
