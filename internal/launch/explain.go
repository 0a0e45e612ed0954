package launch

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// Code returns the portable code of a driver's error.
func Code(err error) event.Code {
	if e, ok := errors.AsType[*driver.Error](err); ok {
		return cmp.Or(e.Code, event.CodeError)
	}
	return event.CodeError
}

// Explain words a failure of the harness as its cause and the next step.
func (h *Harness) Explain(err error) string {
	fix := h.UsualFix(Code(err))
	if e, ok := errors.AsType[*driver.Error](err); ok {
		err, fix = e, cmp.Or(e.Fix, fix)
	}
	cause, _, _ := strings.Cut(err.Error(), driver.ErrNotKept.Error())
	return h.Hide(fmt.Sprintf("%s: %s. %s", h.Name, strings.TrimRight(cause, ".:? \n"), fix))
}

// UsualFix returns a sentence on what to do after a failure with that code.
func (h *Harness) UsualFix(code event.Code) string {
	endpoint := h.Definition.Endpoint
	switch code {
	case event.CodeNotInstalled:
		if command := h.installCommand(); command != "" {
			return "Install it with `" + command + "`."
		}
		if h.About.Install != "" && len(h.Definition.Command) == 0 {
			return h.About.Install
		}
		return fmt.Sprintf("Install it, or correct `command` under [harness.%s] in config.toml.", h.Name)
	case event.CodeNeedsLogin:
		switch {
		case endpoint.APIKeyEnv != "":
			return fmt.Sprintf("Set %s to a key that the endpoint accepts.", endpoint.APIKeyEnv)
		case endpoint.URL != "":
			return fmt.Sprintf("Name a key's variable as `endpoint.api_key_env` under [harness.%s] in config.toml.", h.Name)
		case h.About.Login != "":
			return "Log in with `" + h.runnable(h.About.Login) + "`."
		}
		return "Log in with the harness's own command."
	case event.CodeRateLimited:
		return "Wait for the limit to reset, or continue the session on another harness."
	case event.CodeOverloaded:
		return "Try again shortly, or continue the session on another harness."
	case event.CodeContextFull:
		return "Compact the session with `reins sessions compact`, then try again."
	case event.CodeTooLarge:
		return "Send less at a time."
	case event.CodeUnsupported:
		return "Choose another harness."
	case event.CodeCrashed, event.CodeTimeout, event.CodeInterrupted:
		return "Send the prompt again to carry on."
	default:
		return "Check the harness with `reins harnesses`, then try again."
	}
}

// installCommand is empty if installing the maker's package would not help.
func (h *Harness) installCommand() string {
	if h.About.Package.Name == "" || len(h.Definition.Command) > 0 {
		return ""
	}
	return "reins install " + h.About.Name
}
