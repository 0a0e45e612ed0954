// Package promise keeps snapshots of what a release has promised. A snapshot has
// a line for each promise, and may only grow.
package promise

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

// A Set is what the code promises now. Each line maps to the line whose users it
// makes a demand on, or else to "".
type Set map[string]string

// Add makes a promise, and returns its line.
func (s Set) Add(format string, args ...any) string { return s.Demand("", format, args...) }

// Demand makes a promise that whoever uses the line on must also keep, as with a
// required field or an interface's method. It cannot be added once on is released.
func (s Set) Demand(on, format string, args ...any) string {
	line := fmt.Sprintf(format, args...)
	s[line] = on
	return line
}

// Lines returns the promises in order.
func (s Set) Lines() []string { return slices.Sorted(maps.Keys(s)) }

// Breaks returns what s takes away from the released lines, or newly demands of their users.
func (s Set) Breaks(released []string) (breaks []string) {
	for _, line := range released {
		if _, kept := s[line]; !kept {
			breaks = append(breaks, "gone: "+line)
		}
	}
	for _, line := range s.Lines() {
		if on := s[line]; on != "" && !slices.Contains(released, line) && slices.Contains(released, on) {
			breaks = append(breaks, "newly demanded: "+line)
		}
	}
	return breaks
}

// Updating reports whether new promises are to be written down.
func Updating() bool { return os.Getenv("REINS_TEST_UPDATE") != "" }

// Keep fails the test unless s is what the snapshot in file has.
func (s Set) Keep(t testing.TB, file string) {
	t.Helper()
	if err := s.compare(file, Updating()); err != nil {
		t.Error(err)
	}
}

func (s Set) compare(file string, update bool) error {
	text, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	released := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	if breaks := s.Breaks(released); len(breaks) > 0 {
		return fmt.Errorf("this breaks promises of %s; see docs/compatibility.md\n%s", file, strings.Join(breaks, "\n"))
	}
	if update {
		return os.WriteFile(file, []byte(strings.Join(s.Lines(), "\n")+"\n"), 0o644)
	}
	added := slices.DeleteFunc(s.Lines(), func(line string) bool { return slices.Contains(released, line) })
	if len(added) > 0 {
		return fmt.Errorf("these are not in %s; to promise them for good, run make promises\n%s", file, strings.Join(added, "\n"))
	}
	return nil
}

// WantBreak fails the test unless going from before to after is a break that mentions
// want. If that is empty, it must be none.
func WantBreak(t testing.TB, before, after Set, want string) {
	t.Helper()
	if got := strings.Join(after.Breaks(before.Lines()), "\n"); !strings.Contains(got, want) || want == "" && got != "" {
		t.Errorf("breaks:\n%s\nwant: %q", got, want)
	}
}
