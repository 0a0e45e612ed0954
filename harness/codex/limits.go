package codex

import (
	"cmp"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/quota"
	"github.com/reins/reins/internal/wire"
)

type limitWindow struct {
	Percent float64 `json:"usedPercent"`
	Minutes int     `json:"windowDurationMins"`
	Resets  float64 `json:"resetsAt"`
}

// quotaWindows reads account/rateLimits/updated, which is about one limit: the
// subscription's own, or that of a model.
func quotaWindows(params wire.Raw) (windows []event.QuotaWindow) {
	var update struct {
		Limit struct {
			ID        string       `json:"limitId"`
			Name      string       `json:"limitName"`
			Primary   *limitWindow `json:"primary"`
			Secondary *limitWindow `json:"secondary"`
		} `json:"rateLimits"`
	}
	if wire.Unmarshal(params, &update) != nil {
		return nil // a new shape is no reason to fail the turn
	}
	limit := update.Limit
	add := func(name string, w *limitWindow) {
		if w == nil {
			return
		}
		if w.Minutes > 0 {
			name = quota.Name(time.Duration(w.Minutes) * time.Minute)
		}
		if limit.ID != "" && limit.ID != "codex" {
			name += " " + cmp.Or(limit.Name, limit.ID)
		}
		windows = append(windows, quota.Window(name, new(w.Percent/100), w.Resets))
	}
	add("primary", limit.Primary)
	add("secondary", limit.Secondary)
	return windows
}

// reportLimits tells the latest turn, as the notification names none.
func (r *router) reportLimits(params wire.Raw) {
	if t := r.origin(""); t != nil {
		windows := quotaWindows(params)
		t.reopens = quota.Reopens(windows)
		r.quota.Report(t.sink.Emit, windows)
	}
}
