// Package vet refuses what a driver can neither pass on nor switch off.
package vet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// Args refuses the reserved flags, which are given without their dashes, in each
// way that a parser might read them: with one dash, abbreviated or in a cluster.
func Args(h driver.Harness, reserved ...string) error {
	for i, arg := range h.Args {
		flag, _, _ := strings.Cut(arg, "=")
		name := strings.TrimLeft(flag, "-")
		abbreviates := func(long string) bool { return len(name) > 1 && strings.HasPrefix(long, name) }
		switch {
		case flag == "--", i == 0 && name == flag:
			return Refuse("args", flag, "it would be taken for a prompt or a subcommand")
		case name == flag: // a value
		case slices.Contains(reserved, name) || slices.ContainsFunc(reserved, abbreviates):
			return Refuse("args", flag, whyReserved)
		case len(name) > 1 && flag == "-"+name:
			return Refuse("args", flag, "short flags may be hiding in it; write each as a long flag of its own")
		}
	}
	return nil
}

// Options refuses the reserved keys.
func Options(h driver.Harness, reserved ...string) error {
	for _, key := range reserved {
		if _, set := h.Options[key]; set {
			return Refuse("options", key, whyReserved)
		}
	}
	return nil
}

const whyReserved = "Reins itself sets the permissions, the model and the session"

// Refuse says why an entry cannot stay in a list of the harness's config.
func Refuse(list, name, why string) error {
	return Unsupported("Remove it from the harness's "+list+" in config.", "cannot take %s: %s", name, why)
}

// NoEndpoint refuses an endpoint, for a reason that follows the harness's name.
func NoEndpoint(h driver.Harness, why string) error {
	if h.Endpoint.URL == "" {
		return nil
	}
	return Unsupported("Remove endpoint from this harness's config.", "%s", why)
}

// Unsupported returns a refusal, whose cause follows the harness's name.
func Unsupported(fix, format string, args ...any) error {
	return &driver.Error{Code: event.CodeUnsupported, Err: fmt.Errorf(format, args...), Fix: fix}
}
