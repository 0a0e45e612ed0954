package claude

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/quota"
	"github.com/reins/reins/internal/wire"
)

// firstBackOff is Claude Code's pause before its first retry, unless the service
// asks for another.
const firstBackOff = time.Second / 2

// limitInfo is the state of a subscription's limits. Its own window is the one
// that binds, which may be among Windows too.
type limitInfo struct {
	Status string `json:"status"`
	Kind   string `json:"rateLimitType"`
	limitWindow
	Windows map[string]limitWindow `json:"unifiedWindows"`
}

type limitWindow struct {
	Used   *float64 `json:"utilization"`
	Resets float64  `json:"resetsAt"`
}

// quotaWindows reads a rate_limit_event, which only a subscriber gets.
func quotaWindows(raw wire.Raw) (windows []event.QuotaWindow) {
	var info limitInfo
	if wire.Unmarshal(raw, &info) != nil {
		return nil // a new shape is no reason to fail the turn
	}
	all := map[string]limitWindow{}
	if info.Status == "rejected" {
		info.Used = new(1.0)
	}
	if info.Kind != "" {
		all[info.Kind] = info.limitWindow
	}
	maps.Copy(all, info.Windows)
	names := strings.NewReplacer("five_hour", quota.Name(5*time.Hour), "seven_day", quota.Name(7*24*time.Hour), "_", " ")
	for _, kind := range slices.Sorted(maps.Keys(all)) {
		windows = append(windows, quota.Window(names.Replace(kind), all[kind].Used, all[kind].Resets))
	}
	return windows
}

// limitResets reads the end of the limit that refused a request. The latest
// rate_limit_event is no guide: it says "rejected" while extra usage pays, too.
func limitResets(errorParams wire.Raw) time.Time {
	var params struct {
		Limit limitInfo `json:"rate_limit_info"`
	}
	if wire.Unmarshal(errorParams, &params) != nil || params.Limit.Status != "rejected" {
		return time.Time{}
	}
	return quota.Time(params.Limit.Resets)
}
