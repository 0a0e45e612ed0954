package store

import "context"

// A Schedule is the row of one. Its Record is the caller's, as JSON.
type Schedule struct {
	ID, Name, Record string
	Version          int64
	// Due is when a clock must next see to it, or zero for never.
	Due int64
}

const selectSchedules = `SELECT id, name, record, version, COALESCE(due, 0) FROM schedules `

func (s *Schedule) fields() []any { return []any{&s.ID, &s.Name, &s.Record, &s.Version, &s.Due} }

// AddSchedule fails with [ErrNameTaken] if another has the name. A shared store keeps
// the rules with it, since a node with other rules may fire it.
func (s *Store) AddSchedule(ctx context.Context, row Schedule, rules string) error {
	return s.write(ctx, func(tx *batch) {
		tx.execOr(ErrNameTaken, `INSERT INTO schedules VALUES ($1, $2, 0, NULLIF(CAST($3 AS BIGINT), 0), $4) ON CONFLICT DO NOTHING`,
			row.ID, row.Name, row.Due, row.Record)
		if s.Shared() {
			tx.exec(`INSERT INTO schedule_rules VALUES ($1, $2)`, row.ID, rules)
		}
	})
}

// Schedule returns the one with that id or name.
func (s *Store) Schedule(ctx context.Context, ref string) (Schedule, error) {
	return first(all(ctx, s.db, (*Schedule).fields, selectSchedules+`WHERE id = $1 OR name = $1`, ref))
}

// Schedules returns them all, by name.
func (s *Store) Schedules(ctx context.Context) ([]Schedule, error) {
	return all(ctx, s.db, (*Schedule).fields, selectSchedules+`ORDER BY name`)
}

// DueSchedules returns the ids of those that are due by then, the earliest first.
func (s *Store) DueSchedules(ctx context.Context, by int64) ([]string, error) {
	return all(ctx, s.db, column[string], `SELECT id FROM schedules WHERE due <= $1 ORDER BY due`, by)
}

// SwapSchedule replaces the Record and Due of a row that still has that Version.
func (s *Store) SwapSchedule(ctx context.Context, row Schedule) (swapped bool, err error) {
	err = s.write(ctx, func(tx *batch) {
		swapped = tx.count(`UPDATE schedules SET version = version + 1, due = NULLIF(CAST($3 AS BIGINT), 0), record = $4
			WHERE id = $1 AND version = $2`, row.ID, row.Version, row.Due, row.Record) == 1
	})
	return swapped && err == nil, err
}

// RemoveSchedule deletes the one with that id or name.
func (s *Store) RemoveSchedule(ctx context.Context, ref string) error {
	return s.write(ctx, func(tx *batch) {
		tx.execOr(ErrNotFound, `DELETE FROM schedules WHERE id = $1 OR name = $1`, ref)
	})
}

// Ending returns the Seq of the event that ended a run, or zero if none has. No
// run stands for the session's latest.
func (s *Store) Ending(ctx context.Context, session, run string) (int64, error) {
	return optional(one[int64](ctx, s.db, `SELECT last_seq FROM runs WHERE session = $1 AND $2 IN ('', id)
		ORDER BY first_seq DESC LIMIT 1`, session, run))
}
