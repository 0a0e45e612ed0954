package normalize

import (
	"slices"
	"time"

	"github.com/reins/reins/event"
)

// No turn comes near these, and millions that reach them still add up without overflow.
const (
	mostTokens = 1e12
	mostCost   = 1e9
)

// Usage returns u with each figure unknown that cannot be true. One such would
// spoil every sum that it is part of.
func Usage(u event.Usage) event.Usage {
	for _, tokens := range []**int64{&u.Input, &u.CacheRead, &u.CacheWrite, &u.Output, &u.Reasoning} {
		*tokens = within(*tokens, mostTokens)
	}
	u.CostUSD = within(u.CostUSD, mostCost)
	return u
}

// Quota does the same for the windows of a quota.
func Quota(q event.QuotaUpdated) event.QuotaUpdated {
	q.Windows = slices.Clone(q.Windows)
	for i, w := range q.Windows {
		q.Windows[i].Used, q.Windows[i].Resets = within(w.Used, 1), Time(w.Resets)
	}
	return q
}

// Time returns t, or zero if it is before 1970 or so late that JSON might not hold it.
func Time(t time.Time) time.Time {
	if t.Unix() < 0 || t.Unix() >= 1e11 {
		return time.Time{}
	}
	return t
}

func within[N int64 | float64](n *N, most N) *N {
	if n != nil && *n >= 0 && *n <= most {
		return n
	}
	return nil
}
