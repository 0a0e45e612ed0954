package acp

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/event"
)

func TestCopilotQuotaIsOfLimitedAllowances(t *testing.T) {
	got := copilotQuota([]byte(`{
		"chat": {"isUnlimitedEntitlement": true, "entitlementRequests": -1, "remainingPercentage": 100},
		"completions": {"entitlementRequests": 0, "remainingPercentage": 0},
		"premium_interactions": {"entitlementRequests": 300, "remainingPercentage": 75, "resetDate": "2027-01-01T00:00:00Z"},
		"weekly": {"entitlementRequests": 100, "remainingPercentage": -5}}`))
	want := []event.QuotaWindow{
		{Name: "premium interactions", Used: new(0.25), Resets: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)},
		{Name: "weekly", Used: new(1.0)},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("windows (-want +got):\n%s", diff)
	}
}

func TestCopilotFailureIsUnpacked(t *testing.T) {
	got := copilotFailure(429, "", `{"code":"rate_limit_exceeded","message":"Slow down."}`)
	if want := "got no answer from the model: Slow down."; got.Code != event.CodeRateLimited || got.Error() != want {
		t.Errorf("got %s: %v, want rate_limited: %s", got.Code, got, want)
	}
}
