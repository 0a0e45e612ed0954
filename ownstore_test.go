//go:build !postgres

package reins_test

import "testing"

// database returns the Options.Database of a test that can run on either kind.
func database(*testing.T) string { return "" }
