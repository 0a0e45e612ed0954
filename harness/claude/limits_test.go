package claude

import (
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/event"
)

func TestQuotaHasEveryWindowOnce(t *testing.T) {
	for info, want := range map[string][]event.QuotaWindow{
		`{"status":"allowed","rateLimitType":"five_hour","resetsAt":9,"unifiedWindows":{"five_hour":{"utilization":0.25,"resetsAt":9},"seven_day":{"utilization":1.04}}}`: {
			{Name: "5-hour", Used: new(0.25), Resets: time.Unix(9, 0)}, {Name: "weekly", Used: new(1.0)},
		},
		`{"status":"rejected","rateLimitType":"seven_day_opus","resetsAt":9}`: {{Name: "weekly opus", Used: new(1.0), Resets: time.Unix(9, 0)}},
		`{"status":"allowed","rateLimitType":"five_hour","resetsAt":9}`:       {{Name: "5-hour", Resets: time.Unix(9, 0)}},
		`{"status":"allowed"}`:  nil,
		`{"unifiedWindows":[]}`: nil,
	} {
		if diff := cmp.Diff(want, quotaWindows([]byte(info))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", info, diff)
		}
	}
}

func TestACapOnSpendingIsARateLimit(t *testing.T) {
	cause := errors.New("API Error: 400 You have reached your specified API usage limits.")
	if got := new(translator).classify("unknown", 400, cause); got.Code != event.CodeRateLimited {
		t.Errorf("the code is %s", got.Code)
	}
}
