package store

import (
	"context"
	"time"
)

// editsKept is how far back [Filter.Since] and [Store.Deleted] know of edits.
const editsKept = 24 * time.Hour

// edited notes a change to a session that does not count as a use of it.
func (b *batch) edited(session string) {
	now := time.Now()
	b.exec(`DELETE FROM edits WHERE time < $1`, now.Add(-editsKept).UnixMicro())
	b.exec(`INSERT INTO edits VALUES ($1, $2) ON CONFLICT DO NOTHING`, now.UnixMicro(), session)
}

// Deleted returns the ids of the sessions that have been deleted since a time.
func (s *Store) Deleted(ctx context.Context, since time.Time) ([]string, error) {
	return all(ctx, s.db, column[string], `SELECT DISTINCT session FROM edits
		WHERE time >= $1 AND NOT EXISTS (SELECT 1 FROM sessions WHERE id = edits.session)`, since.UnixMicro())
}
