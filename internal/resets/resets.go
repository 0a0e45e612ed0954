// Package resets finds when a rate limit or an overload ends, which most
// harnesses and model services tell only in words.
package resets

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// horizon is beyond any monthly limit. A later time is a misreading.
const horizon = 32 * 24 * time.Hour

// Of returns when a rate limit or an overload ends: as its driver found, or else
// as its text says. It is zero if neither tells, and for any other failure.
// What the driver found may have passed.
func Of(e *driver.Error, now time.Time) time.Time {
	switch {
	case e.Code != event.CodeRateLimited && e.Code != event.CodeOverloaded:
		return time.Time{}
	case e.Resets.After(now):
		return e.Resets
	}
	return cmp.Or(In(e.Error(), now), e.Resets)
}

// In returns the time after now at which text says to try again, or zero. A time
// of day without a zone is taken to be in that of now.
func In(text string, now time.Time) time.Time {
	for _, f := range forms() {
		if m := f.pattern.FindStringSubmatch(text); m != nil {
			if t := f.read(m[1:], now); t.After(now) && t.Sub(now) < horizon {
				return t
			}
		}
	}
	return time.Time{}
}

// AfterPause returns the end of a harness's pause before a retry, if that is so
// much longer than its own back-off that the service must have asked for it.
// The back-off is first for attempt 1, and doubles.
func AfterPause(pause, first time.Duration, attempt int, now time.Time) time.Time {
	const mostDoublings = 16
	if pause <= 2*first<<min(max(attempt-1, 0), mostDoublings) {
		return time.Time{}
	}
	return now.Add(pause)
}

// A form is one way to say it. Read is given the pattern's groups.
type form struct {
	pattern *regexp.Regexp
	read    func(groups []string, now time.Time) time.Time
}

const (
	cue    = `(?:try again|retry|resets?|regain access)`
	amount = `(\d+(?:\.\d+)?) ?(milliseconds?|ms|seconds?|secs?|s|minutes?|mins?|m|hours?|hrs?|h|days?|d)`
	span   = `((?:` + amount + `(?:,? and |,? )?)+)\b`
)

// forms are in order of precision.
var forms = sync.OnceValue(func() []form {
	pattern := func(s string) *regexp.Regexp { return regexp.MustCompile(`(?i)` + strings.ReplaceAll(s, " ", `\s`)) }
	return []form{
		{pattern(`"resets_?at": ?(\d{10})\b`), unix},
		{pattern(cue + ` (?:(?:at|on|after) )?(\d{4}-\d\d-\d\d)(?:T| at | )(\d\d:\d\d)(:\d\d(?:\.\d+)?)? ?(Z|UTC|[+-]\d\d:\d\d)`), stamp},
		{pattern(`(?:` + cue + ` (?:in|after)|please wait|server requested|"retryDelay":) ?(?:~|"|about )?` + span), later},
		{pattern(cue + ` (?:(?:at|on) )?(?:([a-z]{3})[a-z]* (\d\d?)(?:st|nd|rd|th)?,? (?:(\d{4}),? )?(?:at )?)?` +
			`(\d\d?)(?::(\d\d))? ?([ap]m)\b(?: \(([\w/+-]+)\))?`), clock},
	}
})

func unix(groups []string, _ time.Time) time.Time {
	seconds, _ := strconv.ParseInt(groups[0], 10, 64) // ten digits fit
	return time.Unix(seconds, 0)
}

func stamp(groups []string, _ time.Time) time.Time {
	date, minute, second, zone := groups[0], groups[1], cmp.Or(groups[2], ":00"), strings.ToUpper(groups[3])
	t, _ := time.Parse(time.RFC3339, date+"T"+minute+second+strings.Replace(zone, "UTC", "Z", 1)) // or else zero
	return t
}

var amounts = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(amount) })

// later reads a span such as "1m30s" or "2 days, 3 hours".
func later(groups []string, now time.Time) time.Time {
	units := map[byte]time.Duration{'s': time.Second, 'm': time.Minute, 'h': time.Hour, 'd': 24 * time.Hour}
	var sum float64
	for _, m := range amounts().FindAllStringSubmatch(strings.ToLower(groups[0]), -1) {
		unit := units[m[2][0]]
		if m[2] == "ms" || strings.HasPrefix(m[2], "milli") {
			unit = time.Millisecond
		}
		n, _ := strconv.ParseFloat(m[1], 64) // too large a one is infinite
		sum += n * float64(unit)
	}
	return now.Add(time.Duration(min(sum, float64(horizon))))
}

// clock reads a time such as "3pm (Europe/Paris)" or "Nov 11th, 2026 6:48 PM" as
// the next that fits.
func clock(groups []string, now time.Time) time.Time {
	month, day, year, zone := groups[0], groups[1], groups[2], groups[6]
	if zone != "" {
		location, err := time.LoadLocation(zone)
		if err != nil {
			return time.Time{}
		}
		now = now.In(location)
	}
	text := groups[3] + ":" + cmp.Or(groups[4], "00") + strings.ToUpper(groups[5])
	dates := []time.Time{now, now.AddDate(0, 0, 1)}
	if month != "" {
		dates[1] = now.AddDate(1, 0, 0)
	}
	for _, d := range dates {
		date := cmp.Or(year, d.Format("2006")) + " " + cmp.Or(month, d.Format("Jan")) + " " + cmp.Or(day, d.Format("2"))
		t, _ := time.ParseInLocation("2006 Jan 2 3:04PM", date+" "+text, now.Location()) // or else zero
		if t.After(now) {
			return t
		}
		if end := t.Add(time.Minute); end.After(now) { // the seconds were left out
			return end
		}
	}
	return time.Time{}
}
