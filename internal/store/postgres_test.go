//go:build postgres

package store

import (
	"context"
	"testing"

	"github.com/reins/reins/internal/testbed/pgtest"
)

const listTables = `SELECT tablename::text FROM pg_tables WHERE schemaname = 'reins' AND tablename NOT IN ('version', 'commits')`

func fresh(t testing.TB) func(context.Context) (*Store, error) {
	url := pgtest.URL(t)
	return func(ctx context.Context) (*Store, error) { return OpenPostgres(ctx, url) }
}
