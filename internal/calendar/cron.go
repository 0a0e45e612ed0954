// Package calendar works out when schedules are due, and whether any process
// keeps time for them.
package calendar

import (
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// A Cron is a cron expression in a time zone.
type Cron struct {
	// spec is in UTC, which stands for the wall clock.
	spec *cron.SpecSchedule
	zone *time.Location
}

// ParseCron reads five fields, or a word such as @daily.
func ParseCron(text string, zone *time.Location) (Cron, error) {
	const form = `give the minute, hour, day, month and weekday, such as "0 9 * * mon-fri", or @hourly, @daily, @weekly, @monthly or @yearly`
	fields := strings.Fields(strings.ToLower(text))
	switch {
	case strings.Contains(text, "="):
		return Cron{}, fmt.Errorf("the cron expression %q has a time zone in it; give the zone by itself", text)
	case len(fields) == 5:
		fields[4] = sundayAsZero(fields[4])
	case len(fields) != 1 || !strings.HasPrefix(fields[0], "@"):
		return Cron{}, fmt.Errorf("the cron expression %q does not have five fields; %s", text, form)
	}
	parsed, err := cron.ParseStandard(strings.Join(fields, " "))
	spec, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return Cron{}, fmt.Errorf("the cron expression %q cannot be read (%w); %s", text, err, form)
	}
	spec.Location = time.UTC
	return Cron{spec, zone}, nil
}

// sundayAsZero rewrites the Sunday that ends a week, which most crons take and the parser does not.
func sundayAsZero(weekdays string) string {
	parts := strings.Split(weekdays, ",")
	for i, part := range parts {
		switch from, to, _ := strings.Cut(part, "-"); {
		case part == "7" || part == "7-7" || part == "sun-sun":
			parts[i] = "0"
		case to == "7" || to == "sun":
			parts[i] = from + "-6,0"
		}
	}
	return strings.Join(parts, ",")
}

// Next returns the first time after that one, or zero if there is none.
//
// An expression for every hour follows real time. Any other comes once for each
// time of day: as the clocks jump if they skip it, and in the first pass if they repeat it.
func (c Cron) Next(after time.Time) time.Time {
	const everyHour = 1<<24 - 1
	return walk(after.In(c.zone), c.spec.Hour&everyHour != everyHour, func(wall time.Time) time.Time {
		return c.spec.Next(wall.Add(-time.Second))
	})
}

// walk returns the first moment after that one at which the wall clock of its zone
// shows a match, going through one stretch of a fixed offset at a time. Match
// returns the first reading at or after the one that it is given, or zero.
func walk(after time.Time, onceEach bool, match func(wall time.Time) time.Time) time.Time {
	for from := after.Truncate(time.Second).Add(time.Second); ; {
		start, end := from.ZoneBounds()
		wall := reading(from)
		if onceEach && !start.IsZero() {
			// Carry on from where the clock stood when it was changed.
			if left := reading(start.Add(-time.Second)).Add(time.Second); from.Equal(start) || left.After(wall) {
				wall = left
			}
		}
		found := match(wall)
		if found.IsZero() {
			return found
		}
		if !end.IsZero() && !end.After(from) { // as ZoneBounds has it on the last day of a leap year
			end = from.Add(time.Hour)
		}
		if next := from.Add(max(0, found.Sub(reading(from)))); end.IsZero() || next.Before(end) {
			return next
		}
		from = end
	}
}

// reading returns what the wall clock shows at t, as a time in UTC.
func reading(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}
