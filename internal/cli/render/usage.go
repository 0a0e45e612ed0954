package render

import (
	"cmp"
	"fmt"

	"github.com/reins/reins/event"
)

// Usage words what is known of u.
func Usage(u event.Usage) (parts []string) {
	known := func(n *int64) int64 { return *cmp.Or(n, new(int64)) }
	if u.Input != nil {
		text := Short(*u.Input+known(u.CacheRead)+known(u.CacheWrite)) + " tokens in"
		if known(u.CacheRead) > 0 {
			text += " (" + Short(*u.CacheRead) + " cached)"
		}
		parts = append(parts, text)
	}
	if u.Output != nil {
		parts = append(parts, Short(*u.Output)+" out")
	}
	if u.CostUSD != nil {
		text := Dollars(*u.CostUSD)
		if u.Notional {
			text += " (covered by your plan)"
		}
		parts = append(parts, text)
	}
	return parts
}

// Short words a large number in a few characters.
func Short(n int64) string {
	switch {
	case n >= 999_950:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	case n >= 1000:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	}
	return fmt.Sprint(n)
}

// Dollars words a cost.
func Dollars(usd float64) string {
	if 0 < usd && usd < 0.01 {
		return "<$0.01"
	}
	return fmt.Sprintf("$%.2f", usd)
}
