// Package period reads the ends of a range of time, as people give them.
package period

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

var errForm = errors.New("use a date such as 2026-01-31, an RFC 3339 time, today, yesterday, a length such as 7d, 4w or 12h, or all")

// Since returns where a range begins. A day is included whole, in the zone of
// now, and "7d" is today with the six days before. "all" is the zero time.
func Since(text string, now time.Time) (time.Time, error) { return parse(text, now, 0) }

// Until returns where a range ends: after a day, and for a length where
// [Since] would begin.
func Until(text string, now time.Time) (time.Time, error) { return parse(text, now, 1) }

func parse(text string, now time.Time, pastDay int) (time.Time, error) {
	switch text = strings.ToLower(strings.TrimSpace(text)); text {
	case "", "all":
		return time.Time{}, nil
	case "today":
		return dawn(now, pastDay, now.Location()), nil
	case "yesterday":
		return dawn(now, pastDay-1, now.Location()), nil
	}
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		return dawn(date, pastDay, now.Location()), nil
	}
	if moment, err := time.Parse(time.RFC3339, strings.ToUpper(text)); err == nil {
		return moment, nil
	}
	if length, err := time.ParseDuration(text); err == nil && length > 0 {
		return now.Add(-length), nil
	}
	days := map[byte]int{'d': 1, 'w': 7}[text[len(text)-1]]
	if n, err := strconv.ParseUint(text[:len(text)-1], 10, 16); err == nil && n > 0 && days > 0 {
		return dawn(now, 1-int(n)*days, now.Location()), nil
	}
	return time.Time{}, errForm
}

// dawn returns the first moment of the day that is so many after date's.
func dawn(date time.Time, days int, zone *time.Location) time.Time {
	year, month, day := date.Date()
	t := time.Date(year, month, day+days, 0, 0, 0, 0, zone)
	if t.Hour() > 12 { // the clocks skipped midnight
		_, t = t.ZoneBounds()
	}
	return t
}
