package store

import (
	"context"
	"time"
)

// Unused returns the sessions, but those of subagents, in which neither they nor
// any subagent has been used since a time. The oldest come first.
func (s *Store) Unused(ctx context.Context, since time.Time) ([]Session, error) {
	return all(ctx, s.db, (*Session).fields, `WITH RECURSIVE used (id, parent) AS (
			SELECT id, parent FROM sessions WHERE updated >= $1 UNION SELECT p.id, p.parent FROM sessions p JOIN used ON used.parent = p.id
		) `+s.selectSessions()+`WHERE parent IS NULL AND NOT EXISTS (SELECT 1 FROM used WHERE used.id = s.id) ORDER BY updated`, since.UnixMicro())
}

// Queued returns the sessions that have a run which has not ended.
func (s *Store) Queued(ctx context.Context) ([]string, error) {
	return all(ctx, s.db, column[string], `SELECT DISTINCT session FROM queue`)
}

// Tidy removes the rows that no longer mean anything.
func (s *Store) Tidy(ctx context.Context) error {
	return s.write(ctx, func(tx *batch) {
		tx.forgetExpired()
		tx.exec(`DELETE FROM grants WHERE substr(holder, 1, 4) = 'ses_' AND NOT EXISTS (SELECT 1 FROM sessions WHERE id = holder)`)
	})
}

// Size returns the bytes that the store takes on disk, less any journal.
func (s *Store) Size(ctx context.Context) (int64, error) {
	if s.Shared() {
		return one[int64](ctx, s.db, `SELECT SUM(pg_total_relation_size(oid))::BIGINT FROM `+ownTables)
	}
	return one[int64](ctx, s.db, `SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`)
}

const ownTables = `pg_class WHERE relkind = 'r' AND relnamespace IN (SELECT oid FROM pg_namespace WHERE nspname IN ('reins', 'reins_flows'))`

// Shrink gives the room of deleted rows back to the system. That makes all writers
// wait, so while others are at work it only readies the room for new rows, and returns false.
func (s *Store) Shrink(ctx context.Context) (shrunk bool, err error) {
	if s.Shared() {
		return s.shrinkShared(ctx)
	}
	if queued, err := s.Queued(ctx); err != nil || len(queued) > 0 {
		return false, err
	}
	for _, step := range []string{`INSERT INTO trigrams (trigrams) VALUES ('optimize')`, `VACUUM`, `PRAGMA wal_checkpoint(TRUNCATE)`} {
		if err := s.db.exec(ctx, step); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (s *Store) shrinkShared(ctx context.Context) (alone bool, err error) {
	if alone, err = one[bool](ctx, s.db, `SELECT COUNT(*) <= 1 FROM processes`); err != nil {
		return false, err
	}
	// This process's own heartbeat must go on.
	tables, err := all(ctx, s.db, column[string], `SELECT oid::regclass::TEXT FROM `+ownTables+` AND relname <> 'processes'`)
	if err != nil {
		return false, err
	}
	vacuum := `VACUUM (ANALYZE) `
	if alone {
		vacuum = `VACUUM (FULL, ANALYZE) `
	}
	for _, table := range tables {
		if err := s.db.exec(ctx, vacuum+table); err != nil {
			return false, err
		}
	}
	return alone, nil
}
