// Package quota turns what harnesses say of a subscription's limits into events.
package quota

import (
	"fmt"
	"slices"
	"time"

	"github.com/reins/reins/event"
)

// Name is what a window of that length is called, whichever harness has it.
func Name(length time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case length == day:
		return "daily"
	case length == 7*day:
		return "weekly"
	case length%day == 0:
		return fmt.Sprintf("%d-day", length/day)
	case length%time.Hour == 0:
		return fmt.Sprintf("%d-hour", length/time.Hour)
	}
	return fmt.Sprintf("%d-minute", length/time.Minute)
}

// Window takes a share, which may overshoot, and seconds since 1970. Nil and
// zero are unknown.
func Window(name string, used *float64, resets float64) event.QuotaWindow {
	w := event.QuotaWindow{Name: name, Resets: Time(resets)}
	if used != nil {
		w.Used = new(min(max(*used, 0), 1))
	}
	return w
}

// Time reads seconds since 1970. It is zero for what is no such time.
func Time(seconds float64) time.Time {
	if seconds <= 0 || seconds >= 1e11 { // JSON cannot hold a year of five digits
		return time.Time{}
	}
	return time.Unix(int64(seconds), 0).UTC()
}

// Reopens returns when the last of the windows that are used up resets, or zero.
func Reopens(windows []event.QuotaWindow) (last time.Time) {
	for _, w := range windows {
		if w.Used != nil && *w.Used == 1 && w.Resets.After(last) {
			last = w.Resets
		}
	}
	return last
}

// A Tracker knows what has been reported. The zero value has reported nothing.
type Tracker struct{ known []event.QuotaWindow }

// Report emits every window that it knows, if one of these is news.
func (t *Tracker) Report(emit func(event.Data), windows []event.QuotaWindow) {
	changed := false
	for _, w := range windows {
		switch i := slices.IndexFunc(t.known, func(k event.QuotaWindow) bool { return k.Name == w.Name }); {
		case i < 0:
			t.known, changed = append(t.known, w), true
		case isNews(w, t.known[i]):
			t.known[i], changed = w, true
		}
	}
	if changed {
		emit(event.QuotaUpdated{Windows: slices.Clone(t.known)})
	}
}

// isNews allows for a reset that is worked out afresh for each response.
func isNews(w, known event.QuotaWindow) bool {
	moved := !w.Resets.IsZero() && w.Resets.Sub(known.Resets).Abs() >= time.Minute
	return moved || w.Used != nil && (known.Used == nil || *w.Used != *known.Used)
}
