//go:build !postgres

package testbed

import (
	"os"
	"testing"
)

func database(t testing.TB) []string {
	if os.Getenv(databaseVariable) != "" {
		t.Fatalf("testbed: %s needs -tags postgres", databaseVariable)
	}
	return nil
}
