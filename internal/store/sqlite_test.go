//go:build !postgres

package store

import (
	"context"
	"path/filepath"
	"testing"
)

const listTables = `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'trigrams*'`

// fresh returns a function that opens one new database. The build tag postgres
// replaces it, and so runs the same tests on PostgreSQL.
func fresh(t testing.TB) func(context.Context) (*Store, error) {
	path := filepath.Join(t.TempDir(), "odd ?#% name.db")
	return func(ctx context.Context) (*Store, error) { return Open(ctx, path) }
}

// durable returns a new store with the settings of real use.
func durable(b *testing.B) *Store {
	s := must(fresh(b)(b.Context()))
	b.Cleanup(func() { _ = s.Close() })
	return s
}
