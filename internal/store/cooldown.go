package store

import (
	"context"
	"time"

	"github.com/reins/reins/event"
)

// A Cooldown is a time for which a harness is expected to refuse work.
type Cooldown struct {
	Cause event.Code
	Until time.Time
	// Told is set if the harness gave the time, and otherwise it is a guess.
	Told bool
}

// Cooldown returns that of a harness in this home, which is zero if it has none or it is over.
func (s *Store) Cooldown(ctx context.Context, harness, definition string) (c Cooldown, err error) {
	var ends int64
	err = each(ctx, s.db, []any{&c.Cause, &ends, &c.Told}, func() bool {
		c.Until = time.UnixMicro(ends)
		return false
	}, `SELECT cause, ends, told FROM cooldowns WHERE harness = $1 AND definition = $2 AND ends > $3 AND home = $4`,
		harness, definition, time.Now().UnixMicro(), s.home)
	return c, err
}

// Cool replaces a harness's cool-down, in order with the events. The zero one ends it.
func (w *Writer) Cool(harness, definition string, c Cooldown) {
	w.do(0, func(tx *batch) {
		tx.exec(`DELETE FROM cooldowns WHERE home = $4 AND (harness = $1 AND definition = $2 OR ends <= $3)`,
			harness, definition, time.Now().UnixMicro(), tx.home)
		if c.Cause != "" {
			tx.exec(`INSERT INTO cooldowns VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (home, harness, definition)
				DO UPDATE SET cause = $3, ends = $4, told = $5`, harness, definition, c.Cause, c.Until.UnixMicro(), c.Told, tx.home)
		}
	})
}
