package store

import (
	"context"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// Recap selects at least the last n runs that began at or before through, with
// those that have ended by then folded. A run can lie within another, and the
// range begins within none.
func (s *Store) Recap(ctx context.Context, session string, through int64, n int) (Range, error) {
	start, err := optional(one[int64](ctx, s.db, `SELECT first_seq FROM runs WHERE session = $1 AND first_seq <= $2
		ORDER BY first_seq DESC LIMIT 1 OFFSET $3`, session, through, max(n-1, 0)))
	if err != nil {
		return Range{}, err
	}
	// before returns the Seq before the earliest run that is going at seq, or else seq.
	before := func(seq int64) (int64, error) {
		return one[int64](ctx, s.db, `SELECT COALESCE(MIN(first_seq) - 1, $2) FROM runs
			WHERE session = $1 AND first_seq <= $2 AND (last_seq = 0 OR last_seq > $2)`, session, seq)
	}
	r := Range{Through: through}
	if r.After, err = before(max(start-1, 0)); err == nil {
		r.Folded, err = before(through)
	}
	return r, err
}

// Usage adds up that of a session's ended runs, by harness.
func (s *Store) Usage(ctx context.Context, session string) (map[string]event.Usage, error) {
	type ended struct {
		Run
		last   []byte
		shared bool // more than one harness had a part in it
	}
	runs, err := all(ctx, s.db, func(r *ended) []any { return append(r.fields(), &r.last, &r.shared) },
		`SELECT id, z.harness, first_seq, last_seq, z.data, a.harness <> z.harness
			OR id IN (SELECT run FROM spending WHERE session = $1 GROUP BY run HAVING COUNT(DISTINCT harness) > 1)
		FROM runs r
		JOIN events a ON a.session = r.session AND a.seq = first_seq
		JOIN events z ON z.session = r.session AND z.seq = last_seq
		WHERE r.session = $1`, session)
	if err != nil {
		return nil, err
	}
	sums := map[string]event.Usage{}
	for _, r := range runs {
		var ending struct {
			Usage event.Usage `json:"usage"`
		}
		if r.shared {
			err = s.apportion(ctx, session, r.Run, sums)
		} else if err = wire.Unmarshal(r.last, &ending); ending.Usage != (event.Usage{}) {
			sums[r.Harness] = sums[r.Harness].Add(ending.Usage)
		}
		if err != nil {
			return nil, err
		}
	}
	return sums, nil
}

// apportion adds to each harness's sum what a run's usage grew by while it had the run.
func (s *Store) apportion(ctx context.Context, session string, r Run, sums map[string]event.Usage) error {
	var before event.Usage
	span := r.Range()
	span.Settled = true
	for e, err := range s.Events(ctx, session, span) {
		if err != nil {
			return err
		}
		if now, ok := e.Data.(event.UsageUpdated); ok {
			grown := event.Usage(now).Sub(before)
			if before.CostUSD != nil && grown.CostUSD != nil && *grown.CostUSD == 0 { // it is the cost of another
				grown.CostUSD, grown.Notional = nil, false
			}
			sums[e.Source.Harness], before = sums[e.Source.Harness].Add(grown), event.Usage(now)
		}
	}
	return nil
}
