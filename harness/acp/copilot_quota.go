package acp

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/quota"
	"github.com/reins/reins/internal/wire"
)

// copilotQuota reads the allowances of a plan, leaving out those without a limit.
func copilotQuota(raw wire.Raw) (windows []event.QuotaWindow) {
	var allowances map[string]struct {
		Unlimited bool    `json:"isUnlimitedEntitlement"`
		Entitled  float64 `json:"entitlementRequests"`
		Left      float64 `json:"remainingPercentage"`
		Resets    string  `json:"resetDate"`
	}
	if wire.Unmarshal(raw, &allowances) != nil {
		return nil // most events have none
	}
	for _, name := range slices.Sorted(maps.Keys(allowances)) {
		if a := allowances[name]; !a.Unlimited && a.Entitled > 0 {
			resets, _ := time.Parse(time.RFC3339, a.Resets) // or else it is unknown
			windows = append(windows, quota.Window(strings.ReplaceAll(name, "_", " "), new((100-a.Left)/100), float64(resets.Unix())))
		}
	}
	return windows
}
