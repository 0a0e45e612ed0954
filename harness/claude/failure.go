package claude

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// failure returns the error that a result reports. Its subtype is no guide: a
// refused request comes as "success".
func (t *translator) failure(m *message) error {
	switch {
	case m.Reason == "structured_output_retry_exhausted":
		return nil // the core validates, and says what is wrong
	case m.Ending.Kind == "blocked_by_hook": // a notice has given its reason
		return &driver.Error{
			Code: event.CodeError,
			Err:  errors.New("a hook blocked the prompt"),
			Fix:  "Change the prompt, or the hook in Claude Code's settings.",
		}
	case !m.IsError:
		return nil
	}
	cause := errors.New(cmp.Or(m.Result, strings.Join(m.Errors, "; "), m.Reason, m.Subtype))
	if m.Reason == "prompt_too_long" || m.Reason == "blocking_limit" || m.Reason == "rapid_refill_breaker" {
		return &driver.Error{Code: event.CodeContextFull, Err: cause}
	}
	e := t.classify(t.errorClass, m.APIStatus, cause)
	e.Resets = t.resets
	return e
}

func (t *translator) retryCause(m *message) *driver.Error {
	service := cmp.Or(t.endpoint, "the model service")
	if m.ErrorStatus == 0 {
		return t.classify(m.Error, 0, fmt.Errorf("cannot reach %s", service))
	}
	status := strings.TrimSpace(fmt.Sprint(m.ErrorStatus, " ", http.StatusText(m.ErrorStatus)))
	return t.classify(m.Error, m.ErrorStatus, fmt.Errorf("%s answered %s", service, status))
}

// classify weighs Claude Code's class of an error with the HTTP status, which is
// zero if there was no response.
func (t *translator) classify(class string, status int, cause error) *driver.Error {
	e := &driver.Error{Code: driver.CodeForStatus(status), Err: cause}
	switch class {
	case "authentication_failed", "oauth_org_not_allowed", "cloud_credential_error":
		e.Code = event.CodeNeedsLogin
	case "rate_limit":
		e.Code = event.CodeRateLimited
	case "billing_error":
		e.Code, e.Fix = event.CodeRateLimited, "Add credit to the account, or continue on another harness."
	case "overloaded":
		e.Code = event.CodeOverloaded
	case "model_not_found":
		e.Fix = "Choose another model; reins models lists them."
	case "server_error", "unknown":
		if status == 0 {
			e.Fix = "Check the network and the endpoint's URL, then try again."
		}
	}
	if strings.Contains(cause.Error(), "API usage limits") { // a monthly cap on spending comes with status 400
		e.Code = event.CodeRateLimited
	}
	return e
}
