package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/event"
)

// A Turn is a line of the ledger: what a harness used for one prompt.
type Turn struct {
	// Began, Run and Harness identify it.
	Began time.Time
	Run   string
	event.Source
	// Session is the one at the top of the tree of subagents.
	Session string
	event.Usage
}

// Spend enters a turn in the ledger, in place of what was known of it.
func (w *Writer) Spend(t Turn) { w.do(0, func(tx *batch) { tx.spend(t) }) }

func (b *batch) spend(t Turn) {
	b.exec(`INSERT INTO spending VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
		ON CONFLICT (began, run, harness) DO UPDATE SET model = $5,
		input = $6, cache_read = $7, cache_write = $8, output = $9, reasoning = $10, cost = $11, notional = $12`,
		t.Run, t.Began.UnixMicro(), t.Session, t.Harness, t.Model,
		t.Input, t.CacheRead, t.CacheWrite, t.Output, t.Reasoning, t.CostUSD, t.Notional)
}

// A Scope selects turns by each field that is not zero.
type Scope struct {
	Since, Until            time.Time
	Harness, Model, Session string
}

func (s Scope) where() (clause string, args []any) {
	clause = ` WHERE TRUE`
	keep := func(given bool, test string, arg any) {
		if given {
			args = append(args, arg)
			clause += fmt.Sprintf(` AND %s $%d`, test, len(args))
		}
	}
	keep(!s.Since.IsZero(), `began >=`, s.Since.UnixMicro())
	keep(!s.Until.IsZero(), `began <`, s.Until.UnixMicro())
	keep(s.Harness != "", `harness =`, s.Harness)
	keep(s.Model != "", `model =`, s.Model)
	keep(s.Session != "", `session =`, s.Session)
	return clause, args
}

// A Grouping says what to keep apart. The zero value makes one sum of all.
type Grouping struct {
	// Day, if set, is the zone whose days are kept apart.
	Day                     *time.Location
	Harness, Model, Session bool
	Limit                   int
}

// A Sum adds up the turns of one group.
type Sum struct {
	// Day counts from 1 January 1970.
	Day                     int64
	Harness, Model, Session string
	// Name and Title are the session's, unless it is Deleted.
	Name, Title string
	Deleted     bool

	event.Usage
	NotionalUSD float64
	// Of the Turns, Unpriced have no cost and Uncounted no tokens.
	Turns, Unpriced, Uncounted int64
}

func (s *Sum) fields() []any {
	return []any{
		&s.Day, &s.Harness, &s.Model, &s.Session,
		&s.Input, &s.CacheRead, &s.CacheWrite, &s.Output, &s.Reasoning, &s.CostUSD, &s.NotionalUSD,
		&s.Turns, &s.Unpriced, &s.Uncounted, &s.Name, &s.Title, &s.Deleted,
	}
}

// Spending adds up the ledger: the latest day first, then the dearest, then by tokens.
func (s *Store) Spending(ctx context.Context, scope Scope, by Grouping) ([]Sum, error) {
	day, err := s.dayIn(ctx, by.Day)
	if err != nil {
		return nil, err
	}
	keys := []string{`0`, `''`, `''`, `''`}
	var groups []string
	for i, apart := range []bool{by.Day != nil, by.Harness, by.Model, by.Session} {
		if apart {
			keys[i] = []string{day, `harness`, `model`, `session`}[i]
			groups = append(groups, fmt.Sprint(i+1))
		}
	}
	const order = ` ORDER BY day DESC, COALESCE(cost, 0) DESC,
		COALESCE(input, 0) + COALESCE(cache_read, 0) + COALESCE(cache_write, 0) + COALESCE(output, 0) DESC,
		harness, model, session`
	where, args := scope.where()
	sums := fmt.Sprintf(`SELECT %s AS day, %s AS harness, %s AS model, %s AS session,
		SUM(input) AS input, SUM(cache_read) AS cache_read, SUM(cache_write) AS cache_write, SUM(output) AS output,
		SUM(reasoning) AS reasoning, SUM(cost) AS cost, COALESCE(SUM(cost) FILTER (WHERE notional), 0),
		COUNT(*) AS turns, COUNT(*) - COUNT(cost), COUNT(*) - COUNT(COALESCE(input, output))
		FROM spending`, keys[0], keys[1], keys[2], keys[3]) + where
	if groups != nil {
		sums += ` GROUP BY ` + strings.Join(groups, ", ")
	}
	if by.Limit > 0 { // before the join, which is then a short one
		sums = fmt.Sprintf(`SELECT * FROM (%s) every %s LIMIT %d`, sums, order, by.Limit)
	}
	found, err := all(ctx, s.db, (*Sum).fields, `SELECT sums.*, COALESCE(name, ''), COALESCE(title, ''), session <> '' AND id IS NULL
		FROM (`+sums+`) sums LEFT JOIN sessions ON id = session`+order, args...)
	return slices.DeleteFunc(found, func(s Sum) bool { return s.Turns == 0 }), err
}

// dayIn returns an expression for the day on which a turn began. It has a case
// for each change of the zone's clocks in the time that the ledger covers.
func (s *Store) dayIn(ctx context.Context, zone *time.Location) (string, error) {
	if zone == nil {
		return "", nil
	}
	var earliest, latest int64
	err := each(ctx, s.db, []any{&earliest, &latest}, func() bool { return false },
		`SELECT COALESCE((SELECT MIN(began) FROM spending), 0), COALESCE((SELECT MAX(began) FROM spending), 0)`)
	cases := ""
	for t := time.UnixMicro(earliest).In(zone); ; {
		_, seconds := t.Zone()
		offset := (time.Duration(seconds) * time.Second).Microseconds()
		if _, t = t.ZoneBounds(); t.IsZero() || t.UnixMicro() > latest {
			return fmt.Sprintf(`(began + CASE %s WHEN TRUE THEN %d END) / %d`, cases, offset, (24 * time.Hour).Microseconds()), err
		}
		cases += fmt.Sprintf(`WHEN began < %d THEN %d `, t.UnixMicro(), offset)
	}
}
