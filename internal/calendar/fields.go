package calendar

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A cronSpec has a bit for each value that a field takes.
type cronSpec struct {
	Minute, Hour, Day, Month, Weekday uint64
	// either is set if both the day and the weekday are restricted.
	either bool
}

func parseSpec(text string) (*cronSpec, error) {
	if fields, ok := map[string]string{
		"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *", "@yearly": "0 0 1 1 *",
	}[text]; ok {
		text = fields
	}
	fields := strings.Fields(text)
	if len(fields) != 5 {
		return nil, fmt.Errorf("unknown word %s", text)
	}
	s := &cronSpec{either: fields[2] != "*" && fields[4] != "*"}
	for i, f := range []struct {
		bits *uint64
		field
	}{
		{&s.Minute, field{0, 59, ""}}, {&s.Hour, field{0, 23, ""}}, {&s.Day, field{1, 31, ""}},
		{&s.Month, field{1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"}}, {&s.Weekday, field{0, 6, "sun mon tue wed thu fri sat"}},
	} {
		for part := range strings.SplitSeq(fields[i], ",") {
			bits, err := f.parse(part)
			if err != nil {
				return nil, err
			}
			*f.bits |= bits
		}
	}
	return s, nil
}

type field struct {
	least, most int
	names       string
}

func (f field) parse(part string) (bits uint64, _ error) {
	span, stride, stepped := strings.Cut(part, "/")
	first, last, ranged := strings.Cut(span, "-")
	from, to, step := f.value(first), f.value(last), 1
	switch {
	case span == "*":
		from, to = f.least, f.most
	case !ranged && stepped:
		to = f.most
	case !ranged:
		to = from
	}
	if stepped {
		step, _ = strconv.Atoi(stride)
	}
	switch {
	case step < 1:
		return 0, fmt.Errorf("the step of %s is not a positive number", part)
	case max(from, to) > f.most:
		return 0, fmt.Errorf("%s is above maximum (%d)", part, f.most)
	case from < f.least || to < from:
		return 0, fmt.Errorf("%s is no value or range", part)
	}
	for n := from; n <= to; n += min(step, 64) {
		bits |= 1 << n
	}
	return bits, nil
}

// value is negative for a word that is neither a name nor a number.
func (f field) value(word string) int {
	if i := slices.Index(strings.Fields(f.names), word); i >= 0 {
		return f.least + i
	}
	if n, err := strconv.Atoi(word); err == nil {
		return n
	}
	return -1
}

// Next returns the first match after t, or zero if five years have none.
func (s *cronSpec) Next(t time.Time) time.Time {
	const day = 24 * time.Hour
	has := func(bits uint64, n int) bool { return bits&(1<<n) != 0 }
	end := t.AddDate(5, 0, 0)
	for t = t.Truncate(time.Minute).Add(time.Minute); t.Before(end); {
		byDay, byWeekday := has(s.Day, t.Day()), has(s.Weekday, int(t.Weekday()))
		switch onDay := byDay && byWeekday || s.either && (byDay || byWeekday); {
		case !onDay || !has(s.Month, int(t.Month())):
			t = t.Truncate(day).Add(day)
		case !has(s.Hour, t.Hour()):
			t = t.Truncate(time.Hour).Add(time.Hour)
		case !has(s.Minute, t.Minute()):
			t = t.Add(time.Minute)
		default:
			return t
		}
	}
	return time.Time{}
}
