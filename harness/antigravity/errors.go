package antigravity

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// failure returns what went wrong in a process that ended with exit and stderr.
func (l leg) failure(exit error, stderr string) error {
	r := cmp.Or(l.result, &result{})
	cause, status := reported(stderr)
	cause = cmp.Or(r.Error, cause)
	switch {
	case r.Reason == "print_timeout":
		return driver.Errorf(event.CodeTimeout, "stopped at its own time limit")
	case r.Status == "SUCCESS" && r.Reason == "" && cause == "":
		if !l.streamed && !l.acted && l.refused == nil {
			return errors.New("ended the turn with no answer")
		}
		return nil
	case !l.begun && mentions(cause+stderr, "conversation") && mentions(cause+stderr, "not found"):
		return fmt.Errorf("%w: %s", driver.ErrSessionGone, cmp.Or(cause, strings.TrimSpace(stderr)))
	case l.result == nil && cause == "" && classify(stderr) == event.CodeError:
		return exit
	}

	code := classify(cause + "\n" + stderr)
	if code == event.CodeError && status != 0 {
		code = driver.CodeForStatus(status)
	}
	return driver.Errorf(code, "%s", cmp.Or(cause, strings.TrimSpace(stderr), "ended the turn as "+r.Status))
}

// reported reads the line that tells of a failed model request.
func reported(stderr string) (cause string, status int) {
	_, rest, _ := strings.Cut(stderr, "AGY_ERROR: ")
	line, _, _ := strings.Cut(rest, "\n")
	var report struct {
		Cause  string `json:"short_error"`
		Status int    `json:"error_code"`
	}
	_ = wire.Unmarshal([]byte(line), &report) // the result has the cause too
	return report.Cause, report.Status
}

func classify(text string) event.Code {
	switch {
	case mentions(text, "authentication failed", "authentication required", "authentication expired",
		"unauthenticated", "api key not valid"):
		return event.CodeNeedsLogin
	case mentions(text, "resource_exhausted", "quota reached"):
		return event.CodeRateLimited
	case mentions(text, `"unavailable"`):
		return event.CodeOverloaded
	}
	return event.CodeError
}

// mentions reports whether text has one of the marks, which are in lower case.
func mentions(text string, marks ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(text, mark) })
}
