// Package expect has the checks that the tests of many packages make.
package expect

import (
	"strings"
	"testing"
)

// NoError ends the test if there is one.
func NoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Contains fails the test unless text has each of the parts.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%.20000s", part, text)
		}
	}
}

// Lacks fails the test if text has any of the parts.
func Lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("want no %q in:\n%.20000s", part, text)
		}
	}
}
