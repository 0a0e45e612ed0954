package store

import (
	"context"
	"errors"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reins/reins/event"
)

// pageBytes bounds what a reader holds at a time.
const pageBytes = 1 << 20

// A Range selects events of one session.
type Range struct {
	// After and Through bound Seq. A zero Through is no bound.
	After, Through int64
	// Run, unless empty, keeps one run's events.
	Run string
	// Settled leaves out deltas and native messages.
	Settled bool
	// Folded is a Seq up to which all that a later event repeats is left out.
	Folded int64
}

// Events yields the events in r that are stored by the time it gets to them.
// It holds nothing of the database while the caller has control.
func (s *Store) Events(ctx context.Context, session string, r Range) iter.Seq2[event.Event, error] {
	where := `seq > $2 AND seq <= $3 AND $4 IN ('', run)
		AND (seq > $5 OR type NOT IN ('message.delta', 'tool.delta', 'native'))`
	if r.Settled {
		where += ` AND type NOT IN ('message.delta', 'thought.delta', 'tool.delta', 'native')`
	}
	if r.Through == 0 {
		r.Through = math.MaxInt64
	}
	return func(yield func(event.Event, error) bool) {
		for after, more := r.After, true; more; {
			var page []event.Event
			var err error
			if page, more, err = s.page(ctx, session, pageBytes, where, after, r.Through, r.Run, r.Folded); err != nil {
				yield(event.Event{}, err)
				return
			}
			for _, e := range page {
				if after = e.Seq; !yield(e, nil) {
					return
				}
			}
		}
	}
}

// page reads events until they fill room, and reports whether they did.
func (s *Store) page(ctx context.Context, session string, room int, where string, args ...any) ([]event.Event, bool, error) {
	const rowBytes = 256
	var (
		events    []event.Event
		e         = event.Event{Session: session}
		micros    int64
		typ       string
		data      []byte
		decodeErr error
	)
	fields := []any{
		&e.Seq, &micros, &typ, &e.Run, &e.Source.Harness, &e.Source.Model, &e.Blob, &data,
		&e.Parent.Session, &e.Parent.Run, &e.Parent.Path,
	}
	err := each(ctx, s.db, fields, func() bool {
		e.ID, e.Time = session+"."+strconv.FormatInt(e.Seq, 10), time.UnixMicro(micros).UTC()
		e.Data, decodeErr = event.Decode(typ, data)
		events, room = append(events, e), room-len(data)-rowBytes
		return decodeErr == nil && room > 0
	}, `SELECT seq, time, type, run, harness, model, blob, data, parent_session, parent_run, path FROM events
		WHERE session = $1 AND `+where+` ORDER BY seq`, append([]any{session}, args...)...)
	return events, room <= 0, errors.Join(err, decodeErr)
}

// A Run is where a run that has started lies in the log.
type Run struct {
	ID, Harness string
	// LastSeq is zero until the run has ended.
	FirstSeq, LastSeq int64
}

const selectRuns = `SELECT id, harness, first_seq, last_seq FROM runs WHERE session = $1 `

func (r *Run) fields() []any { return []any{&r.ID, &r.Harness, &r.FirstSeq, &r.LastSeq} }

// Range selects the run's events.
func (r Run) Range() Range { return Range{After: r.FirstSeq - 1, Through: r.LastSeq, Run: r.ID} }

// Run finds a run that has started.
func (s *Store) Run(ctx context.Context, session, id string) (Run, error) {
	return first(all(ctx, s.db, (*Run).fields, selectRuns+`AND id = $2`, session, id))
}

// Turns returns, in order, the ended runs whose prompt reached a harness and
// which b has not seen.
func (s *Store) Turns(ctx context.Context, session string, b Binding) ([]Run, error) {
	turns, err := all(ctx, s.db, (*Run).fields,
		selectRuns+`AND first_seq > $2 AND last_seq > 0 AND turn ORDER BY first_seq`, session, b.Seen)
	return slices.DeleteFunc(turns, func(r Run) bool { return slices.Contains(b.AlsoSeen, r.FirstSeq) }), err
}

// LastTurn returns the latest ended run whose prompt reached a harness, or the zero Run.
func (s *Store) LastTurn(ctx context.Context, session string) (Run, error) {
	return optional(first(all(ctx, s.db, (*Run).fields,
		selectRuns+`AND last_seq > 0 AND turn ORDER BY first_seq DESC LIMIT 1`, session)))
}

// clip returns at most the first n bytes of s, in whole characters.
func clip(s string, n int) string { return strings.ToValidUTF8(s[:min(n, len(s))], "") }
