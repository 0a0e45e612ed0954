package store

import (
	"context"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// subtotalRuns is how many runs it takes for their sum to be worth a write.
const subtotalRuns = 200

// A subtotal is the usage, by harness, of the runs that had ended by a Seq.
type subtotal struct {
	Through int64                  `json:"through"`
	Sums    map[string]event.Usage `json:"sums"`
}

// Usage adds up that of a session's ended runs, by harness.
func (s *Store) Usage(ctx context.Context, session string) (map[string]event.Usage, error) {
	total := subtotal{Sums: map[string]event.Usage{}}
	text, err := optional(one[[]byte](ctx, s.db, `SELECT subtotal FROM sessions WHERE id = $1`, session))
	if text != nil {
		err = wire.Unmarshal(text, &total)
	}
	if err != nil {
		return nil, err
	}
	added, err := s.addRuns(ctx, session, &total)
	if err != nil {
		return nil, err
	}
	if added >= subtotalRuns {
		_ = s.write(ctx, func(tx *batch) { // it only saves time
			text, tx.err = wire.Marshal(total)
			tx.exec(`UPDATE sessions SET subtotal = $2 WHERE id = $1`, session, string(text))
		})
	}
	return total.Sums, nil
}

// addRuns brings a subtotal up to date, and returns how many runs it lacked.
func (s *Store) addRuns(ctx context.Context, session string, total *subtotal) (int, error) {
	type ended struct {
		Run
		last   []byte
		shared bool // more than one harness had a part in it
	}
	runs, err := all(ctx, s.db, func(r *ended) []any { return append(r.fields(), &r.last, &r.shared) },
		`SELECT id, z.harness, first_seq, last_seq, z.data, a.harness <> z.harness
			OR (SELECT MIN(harness) <> MAX(harness) FROM spending WHERE session = $1 AND run = r.id) IS TRUE
		FROM runs r
		JOIN events a ON a.session = r.session AND a.seq = first_seq
		JOIN events z ON z.session = r.session AND z.seq = last_seq
		WHERE r.session = $1 AND last_seq > $2 ORDER BY last_seq`, session, total.Through)
	if err != nil {
		return 0, err
	}
	for _, r := range runs {
		var ending struct {
			Usage event.Usage `json:"usage"`
		}
		if r.shared {
			err = s.apportion(ctx, session, r.Run, total.Sums)
		} else if err = wire.Unmarshal(r.last, &ending); ending.Usage != (event.Usage{}) {
			total.Sums[r.Harness] = total.Sums[r.Harness].Add(ending.Usage)
		}
		if err != nil {
			return 0, err
		}
		total.Through = r.LastSeq
	}
	return len(runs), nil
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
