package store

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reins/reins/event"
)

const (
	// pageBytes bounds what a reader holds at a time.
	pageBytes = 1 << 20
	rowBytes  = 256
)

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
	wanted := `$4 IN ('', run) AND (seq > $5 OR type NOT IN ('message.delta', 'tool.delta', 'native'))`
	if r.Settled {
		wanted += ` AND type NOT IN ('message.delta', 'thought.delta', 'tool.delta', 'native')`
	}
	if r.Through == 0 {
		r.Through = math.MaxInt64
	}
	const between = ` WHERE session = $1 AND seq > $2 AND seq <= $3 AND `
	query, span := selectEvents+`events`+between+wanted+` ORDER BY seq`, int64(math.MaxInt64)
	if s.Shared() {
		// PostgreSQL sends a whole result, so the query must end the page, and it looks at only
		// a span of the log. The span's last event shows that the log goes on: if that is
		// not wanted, it comes with no type.
		query, span = fmt.Sprintf(selectEvents+`(
			SELECT seq, time, CASE WHEN %[1]s THEN type ELSE '' END AS type, run, harness, model, blob, data,
				parent_session, parent_run, path, SUM(octet_length(data) + %[2]d) OVER (ORDER BY seq) AS filled
			FROM events`+between+`(%[1]s OR seq = $3)
		) span WHERE filled - octet_length(data) - %[2]d < %[3]d ORDER BY seq`, wanted, rowBytes, pageBytes), pageBytes/rowBytes
	}
	return func(yield func(event.Event, error) bool) {
		for after := max(r.After, 0); after < r.Through; {
			until := after + min(span, r.Through-after)
			p, err := s.page(ctx, session, pageBytes, query, after, until, r.Run, r.Folded)
			if err != nil {
				yield(event.Event{}, err)
				return
			}
			for _, e := range p.events {
				if !yield(e, nil) {
					return
				}
			}
			if after = p.last; !p.full && after < until {
				return
			}
		}
	}
}

const selectEvents = `SELECT seq, time, type, run, harness, model, blob, data, parent_session, parent_run, path,
	octet_length(data) FROM `

type page struct {
	events []event.Event
	// last is the Seq of the last row read.
	last int64
	full bool
}

// page reads the events of a query until they fill room.
func (s *Store) page(ctx context.Context, session string, room int, query string, args ...any) (p page, _ error) {
	var (
		e         = event.Event{Session: session}
		micros    int64
		typ       string
		data      []byte
		size      int
		decodeErr error
	)
	fields := []any{
		&e.Seq, &micros, &typ, &e.Run, &e.Source.Harness, &e.Source.Model, &e.Blob, &data,
		&e.Parent.Session, &e.Parent.Run, &e.Parent.Path, &size,
	}
	err := each(ctx, s.db, fields, func() bool {
		if typ != "" {
			e.ID, e.Time = session+"."+strconv.FormatInt(e.Seq, 10), time.UnixMicro(micros).UTC()
			e.Data, decodeErr = event.Decode(typ, data)
			p.events = append(p.events, e)
		}
		room -= size + rowBytes
		p.last, p.full = e.Seq, room <= 0
		return decodeErr == nil && !p.full
	}, query, append([]any{session}, args...)...)
	return p, errors.Join(err, decodeErr)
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
