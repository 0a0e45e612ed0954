//go:build postgres

package reins_test

import (
	"testing"

	"github.com/reins/reins/internal/testbed/pgtest"
)

func database(t *testing.T) string { return pgtest.URL(t) }
