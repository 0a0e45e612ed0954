package reins

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/store"
)

// A UsageKey is something to keep usage apart by.
type UsageKey string

// The keys of a [UsageQuery].
const (
	ByDay     UsageKey = "day"
	ByHarness UsageKey = "harness"
	ByModel   UsageKey = "model"
	BySession UsageKey = "session"
)

// A UsageQuery asks what was used. The zero value asks for the total of all time.
type UsageQuery struct {
	// By makes a row for each combination of these.
	By []UsageKey
	// Zone says where days begin. It is local time if nil.
	Zone *time.Location
	// Since and Until keep the turns that began at or after the one, and before the other.
	Since, Until time.Time
	// Harness, Model and Session keep the turns of one. Session is an id or a name.
	Harness, Model, Session string
	// Limit, unless zero, keeps that many rows. The total still counts them all.
	Limit int
}

// A UsageReport answers a [UsageQuery].
type UsageReport struct {
	// Rows has the latest day first, and otherwise the dearest.
	Rows  []UsageRow `json:"rows"`
	Total Spending   `json:"total"`
}

// A UsageRow has the keys that were asked for, and what was used under them.
type UsageRow struct {
	// Day is a date, such as 2026-01-31.
	Day     string `json:"day,omitzero"`
	Harness string `json:"harness,omitzero"`
	// Model is empty where the harness named none.
	Model string `json:"model,omitzero"`
	// Session is an id. Its subagents count towards it.
	Session string `json:"session,omitzero"`
	// Name and Title are those of the session, unless it has been Deleted.
	Name    string `json:"name,omitzero"`
	Title   string `json:"title,omitzero"`
	Deleted bool   `json:"deleted,omitzero"`
	Spending
}

// Spending adds up the usage of turns. A turn is one prompt to one harness.
type Spending struct {
	event.Usage
	// NotionalUSD is the part of the cost that subscriptions cover.
	NotionalUSD float64 `json:"notional_usd,omitzero"`
	Turns       int64   `json:"turns"`
	// Unpriced counts the turns that reported no cost, and Uncounted those that
	// reported no tokens. Unless they are zero, the sums fall short.
	Unpriced  int64 `json:"unpriced_turns,omitzero"`
	Uncounted int64 `json:"uncounted_turns,omitzero"`
}

// Usage adds up what runs have used, however they ended and while they go on.
// Deleting a session takes nothing away, and a fork or an import adds nothing.
func (rt *Runtime) Usage(ctx context.Context, q UsageQuery) (report UsageReport, err error) {
	by, err := q.grouping()
	if err != nil {
		return report, err
	}
	scope := store.Scope{Since: q.Since, Until: q.Until, Harness: q.Harness, Model: q.Model}
	if scope.Session, err = rt.spender(ctx, q.Session); err != nil {
		return report, err
	}
	sums, err := rt.store.Spending(ctx, scope, by)
	report.Rows = []UsageRow{}
	if len(q.By) > 0 {
		for _, sum := range sums {
			report.Rows = append(report.Rows, usageRow(sum, by.Day != nil))
		}
	}
	if err == nil && len(sums) == q.Limit && q.Limit > 0 { // there may be more
		sums, err = rt.store.Spending(ctx, scope, store.Grouping{})
	}
	for _, sum := range sums {
		report.Total.add(sum)
	}
	return report, err
}

func (q UsageQuery) grouping() (store.Grouping, error) {
	by := store.Grouping{Limit: q.Limit}
	for _, key := range q.By {
		switch key {
		case ByDay:
			if by.Day = q.Zone; q.Zone == nil {
				by.Day = time.Local
			}
		case ByHarness:
			by.Harness = true
		case ByModel:
			by.Model = true
		case BySession:
			by.Session = true
		default:
			return by, invalid("usage cannot be told by %q; use day, harness, model or session", key)
		}
	}
	if !q.Until.IsZero() && !q.Since.Before(q.Until) {
		return by, invalid("the range ends before it begins; since must come before until")
	}
	return by, nil
}

// spender returns the id under which the ledger has a session, which may be gone.
func (rt *Runtime) spender(ctx context.Context, ref string) (string, error) {
	if ref == "" {
		return "", nil
	}
	record, err := rt.store.Session(ctx, ref)
	if record.Parent != "" {
		return "", invalid("%s is a subagent's session, which counts towards the one that started it; ask for %s", ref, record.Parent)
	}
	if !errors.Is(err, ErrNotFound) {
		return record.ID, err
	}
	sums, err := rt.store.Spending(ctx, store.Scope{Session: ref}, store.Grouping{})
	if err == nil && len(sums) == 0 {
		err = fmt.Errorf("session %q: %w", ref, ErrNotFound)
	}
	return ref, err
}

func usageRow(sum store.Sum, dated bool) UsageRow {
	row := UsageRow{Harness: sum.Harness, Model: sum.Model, Session: sum.Session, Name: sum.Name, Title: sum.Title, Deleted: sum.Deleted}
	if dated {
		row.Day = time.Unix(0, 0).UTC().AddDate(0, 0, int(sum.Day)).Format(time.DateOnly)
	}
	row.add(sum)
	return row
}

func (s *Spending) add(sum store.Sum) {
	s.Usage = s.Add(sum.Usage)
	s.NotionalUSD += sum.NotionalUSD
	s.Notional = s.NotionalUSD > 0
	s.Turns += sum.Turns
	s.Unpriced += sum.Unpriced
	s.Uncounted += sum.Uncounted
}
