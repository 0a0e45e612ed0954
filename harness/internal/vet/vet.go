// Package vet refuses what a driver can neither pass on nor switch off.
package vet

import (
	"cmp"
	"fmt"
	"path/filepath"
	"runtime"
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
			return refuse("args", flag, "it would be taken for a prompt or a subcommand")
		case name == flag: // a value
		case slices.Contains(reserved, name) || slices.ContainsFunc(reserved, abbreviates):
			return refuse("args", flag, whyReserved)
		case len(name) > 1 && flag == "-"+name:
			return refuse("args", flag, "short flags may be hiding in it; write each as a long flag of its own")
		}
	}
	return nil
}

// Options refuses the reserved keys.
func Options(h driver.Harness, reserved ...string) error {
	for _, key := range reserved {
		if _, set := h.Options[key]; set {
			return refuse("options", key, whyReserved)
		}
	}
	return nil
}

const whyReserved = "Reins itself sets the permissions, the model and the session"

func refuse(list, name, why string) error {
	return &driver.Error{
		Code: event.CodeUnsupported,
		Err:  fmt.Errorf("cannot take %s: %s", name, why),
		Fix:  fmt.Sprintf("Remove it from the harness's %s in config.", list),
	}
}

// NoEndpoint refuses an endpoint, for a reason that follows the harness's name.
func NoEndpoint(h driver.Harness, why string) error {
	if h.Endpoint.URL == "" {
		return nil
	}
	err := driver.Errorf(event.CodeUnsupported, "%s", why)
	err.Fix = "Remove endpoint from this harness's config."
	return err
}

// Home returns the user's home, as the harness will see it.
func Home(h driver.Harness) string {
	if runtime.GOOS == "windows" {
		return h.Getenv("USERPROFILE")
	}
	return h.Getenv("HOME")
}

// Folder returns the folder that a variable names, or else the one in the home.
func Folder(h driver.Harness, variable, inHome string) string {
	return cmp.Or(h.Getenv(variable), filepath.Join(Home(h), inHome))
}
