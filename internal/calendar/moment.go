package calendar

import (
	"fmt"
	"strings"
	"time"
)

// Layout is how a schedule's times are shown.
const Layout = "Mon 2006-01-02 15:04 MST"

// ParseMoment reads a date and a time, the next time of a day, or a delay such as
// +2h. Unless the text has an offset, it is in the zone of now.
func ParseMoment(text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	if delay, err := time.ParseDuration(text); err == nil && delay > 0 {
		return now.Add(delay).Round(time.Second), nil
	}
	if t, err := time.Parse("15:04", text); err == nil {
		daily, err := ParseCron(t.Format("4 15 * * *"), now.Location())
		return daily.Next(now), err
	}
	stamp := strings.ToUpper(strings.Replace(text, " ", "T", 1))
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00"} {
		if t, err := time.Parse(layout, stamp); err == nil {
			return t.In(now.Location()), nil
		}
	}
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if wall, err := time.Parse(layout, stamp); err == nil {
			return walk(wall.AddDate(0, 0, -2).In(now.Location()), true, func(time.Time) time.Time { return wall }), nil
		}
	}
	return time.Time{}, fmt.Errorf(`the time %q cannot be read; write it as "%s", 17:30 or +2h`, text, now.AddDate(0, 0, 1).Format("2006-01-02 15:04"))
}
