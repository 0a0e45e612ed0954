package cli

import (
	"fmt"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/cli/console"
)

func (a *app) listQuotas(quotas []reins.Quota, now time.Time) {
	const nearlyUsed = 0.9
	var rows [][]console.Span
	for _, q := range quotas {
		left, resets := console.Dim("-"), console.Dim("-")
		if q.Used != nil {
			left = console.Plain(fmt.Sprintf("%.0f%%", 100*max(1-*q.Used, 0)))
			if *q.Used >= nearlyUsed {
				left = console.Yellow(left.Text)
			}
		}
		if q.Expired {
			resets = console.Dim("has reset")
		} else if !q.Resets.IsZero() {
			resets = console.Plain(fmt.Sprintf("%s (in %s)", q.Resets.Local().Format("Jan 2 15:04"), roughly(q.Resets.Sub(now))))
		}
		rows = append(rows, []console.Span{
			console.Plain(q.Harness), console.Plain(q.Window), left, resets, console.Plain(ago(now.Sub(q.Updated))),
		})
	}
	a.Out.Table([]string{"HARNESS", "QUOTA", "LEFT", "RESETS", "AS OF"}, rows)
}

// roughly words a wait in its two largest units.
func roughly(d time.Duration) string {
	minutes := max(int(d.Round(time.Minute).Minutes()), 1)
	switch hours := minutes / 60; {
	case hours >= 24:
		return fmt.Sprintf("%dd %dh", hours/24, hours%24)
	case hours > 0:
		return fmt.Sprintf("%dh %dm", hours, minutes%60)
	}
	return fmt.Sprintf("%dm", minutes)
}
