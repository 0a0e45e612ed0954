package store

import (
	"context"
	"errors"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// Recap selects at least the last n runs that began at or before through, with
// those that have ended by then folded. A run can lie within another, and the
// range begins within none.
func (s *Store) Recap(ctx context.Context, session string, through int64, n int) (Range, error) {
	start, err := optional(one[int64](ctx, s.db, `SELECT first_seq FROM runs WHERE session = $1 AND first_seq <= $2
		ORDER BY first_seq DESC LIMIT 1 OFFSET $3`, session, through, n-1))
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
	var (
		harness   string
		data      []byte
		decodeErr error
	)
	sums := map[string]event.Usage{}
	err := each(ctx, s.db, []any{&harness, &data}, func() bool {
		var ending struct {
			Usage event.Usage `json:"usage"`
		}
		if decodeErr = wire.Unmarshal(data, &ending); ending.Usage != (event.Usage{}) {
			sums[harness] = sums[harness].Add(ending.Usage)
		}
		return decodeErr == nil
	}, `SELECT r.harness, data FROM runs r JOIN events e ON e.session = r.session AND e.seq = r.last_seq
		WHERE r.session = $1`, session)
	return sums, errors.Join(err, decodeErr)
}
