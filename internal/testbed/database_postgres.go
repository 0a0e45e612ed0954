//go:build postgres

package testbed

import (
	"os"
	"testing"

	"github.com/reins/reins/internal/testbed/pgtest"
)

// database returns what puts a bed's store in PostgreSQL, if that is asked for.
func database(t testing.TB) []string {
	if os.Getenv(databaseVariable) == "" {
		return nil
	}
	return []string{"REINS_DATABASE=" + pgtest.URL(t)}
}
