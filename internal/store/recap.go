package store

import (
	"context"
	"iter"
	"math"

	"github.com/reins/reins/event"
)

// A recap has room for so many events for each run that is asked for, and for those of leastRuns at least.
const (
	eventsPerRun = 100
	leastRuns    = 20
)

// Recap selects the last n runs that began before a Seq, or before the end if that is
// zero, with those that have ended folded. If they are long it selects fewer, or only
// the end of one that has ended. Otherwise the range begins within no run. Its Through
// is zero if there is nothing to select.
func (s *Store) Recap(ctx context.Context, session string, before int64, n int) (r Range, err error) {
	end, err := s.LastSeq(ctx, session)
	if r.Through = end; before > 0 {
		r.Through = min(end, before-1)
	}
	if err == nil {
		r.Folded, err = s.outsideRuns(ctx, session, end)
	}
	if err != nil {
		return Range{}, err
	}
	r.Folded, n = min(r.Folded, r.Through), min(max(n, 1), math.MaxInt32)

	start, err := optional(one[int64](ctx, s.db, `SELECT first_seq FROM runs WHERE session = $1 AND first_seq <= $2
		ORDER BY first_seq DESC LIMIT 1 OFFSET $3`, session, r.Through, n-1))
	if err == nil && start > 0 {
		r.After, err = s.outsideRuns(ctx, session, start-1)
	}
	if err != nil {
		return Range{}, err
	}
	cut, err := s.beforeLast(ctx, session, r.After, r.Folded, isFolded, int64(max(n, leastRuns))*eventsPerRun)
	if err != nil || cut == 0 {
		return r, err
	}
	start, err = one[int64](ctx, s.db, `SELECT COALESCE(MIN(first_seq), 0) FROM runs
		WHERE session = $1 AND first_seq > $2 AND first_seq <= $3`, session, cut, r.Through)
	if err == nil && start > 0 {
		r.After, err = s.outsideRuns(ctx, session, start-1)
	}
	r.After = max(r.After, cut)
	return r, err
}

// outsideRuns returns the Seq before the earliest run that is going at seq, or else seq.
// A run can lie within another.
func (s *Store) outsideRuns(ctx context.Context, session string, seq int64) (int64, error) {
	return one[int64](ctx, s.db, `SELECT COALESCE(MIN(first_seq - 1), $2) FROM (
			SELECT first_seq FROM runs WHERE session = $1 AND last_seq = 0
			UNION ALL SELECT first_seq FROM runs WHERE session = $1 AND last_seq > $2
		) AS going WHERE first_seq - 1 < $2`, session, seq)
}

// beforeLast returns the Seq of the event before the last n that lie within bounds
// and meet a condition. It is zero if there are no more than n.
func (s *Store) beforeLast(ctx context.Context, session string, after, through int64, condition string, n int64) (int64, error) {
	if through-after <= n {
		return 0, nil
	}
	return optional(one[int64](ctx, s.db, `SELECT seq FROM events WHERE session = $1 AND seq > $2 AND seq <= $3 AND `+condition+`
		ORDER BY seq DESC LIMIT 1 OFFSET $4`, session, after, through, n))
}

// Gist yields the last n settled events of a run that has a LastSeq. If there are more, it
// is not whole, and those that are [Range.Guiding] come first.
func (s *Store) Gist(ctx context.Context, session string, run Run, n int) (_ iter.Seq2[event.Event, error], whole bool, _ error) {
	early, late := run.Range(), run.Range()
	early.Guiding, late.Settled = true, true
	cut, err := s.beforeLast(ctx, session, late.After, late.Through, isSettled, int64(n))
	if err != nil || cut == 0 {
		return s.Events(ctx, session, late), true, err
	}
	early.Through, late.After = cut, cut
	return chain(s.Events(ctx, session, early), s.Events(ctx, session, late)), false, nil
}
