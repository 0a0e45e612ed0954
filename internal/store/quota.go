package store

import (
	"context"
	"time"

	"github.com/reins/reins/event"
)

// A Quota is what a harness last told of one of its limits.
type Quota struct {
	Harness, Name string
	Used          *float64
	// Resets is zero if unknown.
	Resets, Told int64
}

// Quota keeps what a harness tells of some limits. Its others stay as they were.
func (w *Writer) Quota(harness string, windows []event.QuotaWindow) {
	told := time.Now().UnixMicro()
	for _, window := range windows {
		var resets *int64
		if !window.Resets.IsZero() {
			resets = new(window.Resets.UnixMicro())
		}
		w.do(0, func(tx *batch) {
			tx.exec(`INSERT INTO quotas VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (home, harness, name)
				DO UPDATE SET used = $3, resets = $4, told = $5 WHERE quotas.told <= $5`, harness, window.Name, window.Used, resets, told, tx.home)
		})
	}
}

// Quotas returns those of every harness in this home, by harness and name.
func (s *Store) Quotas(ctx context.Context) ([]Quota, error) {
	return all(ctx, s.db, func(q *Quota) []any { return []any{&q.Harness, &q.Name, &q.Used, &q.Resets, &q.Told} },
		`SELECT harness, name, used, COALESCE(resets, 0), told FROM quotas WHERE home = $1 ORDER BY harness, name`, s.home)
}
