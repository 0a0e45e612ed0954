package store

import (
	"context"
	"slices"
)

// A Run is where a run that has started lies in the log.
type Run struct {
	ID, Harness string
	// LastSeq is zero until the run has ended.
	FirstSeq, LastSeq int64
}

const (
	selectRuns = `SELECT id, harness, first_seq, last_seq FROM runs WHERE session = $1 `
	// Turns do not overlap, so they end in the order in which they begin.
	selectTurns = selectRuns + `AND turn AND last_seq > $2 AND first_seq + 0 > $2 ORDER BY last_seq `
)

func (r *Run) fields() []any { return []any{&r.ID, &r.Harness, &r.FirstSeq, &r.LastSeq} }

// Range selects the run's events.
func (r Run) Range() Range { return Range{After: r.FirstSeq - 1, Through: r.LastSeq, Run: r.ID} }

// Run finds a run that has started.
func (s *Store) Run(ctx context.Context, session, id string) (Run, error) {
	return first(all(ctx, s.db, (*Run).fields, selectRuns+`AND id = $2`, session, id))
}

// Runs returns those that have started, in order.
func (s *Store) Runs(ctx context.Context, session string) ([]Run, error) {
	return all(ctx, s.db, (*Run).fields, selectRuns+`ORDER BY first_seq`, session)
}

// Turns returns, in order, the ended runs whose prompt reached a harness and
// which b has not seen.
func (s *Store) Turns(ctx context.Context, session string, b Binding) ([]Run, error) {
	turns, err := all(ctx, s.db, (*Run).fields, selectTurns, session, b.Seen)
	return b.unseen(turns), err
}

func (k Knowledge) unseen(turns []Run) []Run {
	return slices.DeleteFunc(turns, func(r Run) bool { return slices.Contains(k.AlsoSeen, r.FirstSeq) })
}

// OuterTurns is [Store.Turns], but for those that are skipped between the first
// two and the last n or more.
func (s *Store) OuterTurns(ctx context.Context, session string, b Binding, n int) (turns []Run, skipped int, err error) {
	head, tail := 2+len(b.AlsoSeen), n+len(b.AlsoSeen)
	last, err := all(ctx, s.db, (*Run).fields, selectTurns+`DESC LIMIT $3`, session, b.Seen, head+tail)
	if slices.Reverse(last); err != nil || len(last) < head+tail {
		return b.unseen(last), 0, err
	}
	turns, err = all(ctx, s.db, (*Run).fields, selectTurns+`LIMIT $3`, session, b.Seen, head)
	if err != nil || len(turns) == 0 { // the session may have been deleted
		return nil, 0, err
	}
	turns, last = b.unseen(turns), last[head:]
	turns = turns[:min(len(turns), 2)]
	from, until := turns[len(turns)-1].LastSeq, last[0].FirstSeq
	const countTurns = `SELECT COUNT(*) FROM runs WHERE session = $1 AND turn AND `
	skipped, err = one[int](ctx, s.db, countTurns+`last_seq > $2 AND last_seq < $3`, session, from, until)
	for _, seq := range b.AlsoSeen {
		if err == nil && from < seq && seq < until {
			var seen int
			seen, err = one[int](ctx, s.db, countTurns+`first_seq = $2`, session, seq)
			skipped -= seen
		}
	}
	return append(turns, b.unseen(last)...), skipped, err
}

// LastTurn returns the latest ended run whose prompt reached a harness, or the zero Run.
func (s *Store) LastTurn(ctx context.Context, session string) (Run, error) {
	return optional(first(all(ctx, s.db, (*Run).fields, selectTurns+`DESC LIMIT 1`, session, 0)))
}
