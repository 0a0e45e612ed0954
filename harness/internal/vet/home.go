package vet

import (
	"cmp"
	"path/filepath"
	"runtime"

	"github.com/reins/reins/driver"
)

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
