package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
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
	// Guiding keeps only what directs the work: the user's messages, questions and plans.
	Guiding bool
}

// These repeat the conditions of the indexes on events.
const (
	isFolded  = `type <> 'message.delta' AND type <> 'tool.delta' AND type <> 'native'`
	isSettled = isFolded + ` AND type <> 'thought.delta'`
	isGuiding = `(type = 'message.user' OR type = 'plan.updated' OR
		(type = 'request.opened' OR type = 'request.resolved') AND data NOT LIKE '%"kind":"approval"%')`
)

// Events yields the events in r that are stored by the time it gets to them.
// It holds nothing of the database while the caller has control.
func (s *Store) Events(ctx context.Context, session string, r Range) iter.Seq2[event.Event, error] {
	r.Through = cmp.Or(r.Through, math.MaxInt64)
	switch {
	case r.Guiding:
		return s.eventsWhere(ctx, session, r, isGuiding)
	case r.Settled:
		return s.eventsWhere(ctx, session, r, isSettled)
	case r.Folded <= r.After:
		return s.eventsWhere(ctx, session, r, `TRUE`)
	}
	folded, rest := r, r
	folded.Through, rest.After = min(r.Folded, r.Through), r.Folded
	return chain(s.eventsWhere(ctx, session, folded, isFolded), s.eventsWhere(ctx, session, rest, `TRUE`))
}

// chain yields the events of one part after another, up to the first error.
func chain(parts ...iter.Seq2[event.Event, error]) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		for _, part := range parts {
			for e, err := range part {
				if !yield(e, err) || err != nil {
					return
				}
			}
		}
	}
}

// eventsWhere yields the events of r's run, within its bounds, that meet a condition.
func (s *Store) eventsWhere(ctx context.Context, session string, r Range, condition string) iter.Seq2[event.Event, error] {
	wanted := `$4 IN ('', run) AND ` + condition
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
			p, err := s.page(ctx, session, pageBytes, query, after, until, r.Run)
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

// clip returns at most the first n bytes of s, in whole characters.
func clip(s string, n int) string { return strings.ToValidUTF8(s[:min(n, len(s))], "") }
