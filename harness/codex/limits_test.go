package codex

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/event"
)

func TestQuotaWindowsAreNamedByLengthAndLimit(t *testing.T) {
	for limit, want := range map[string][]event.QuotaWindow{
		`{"limitId":"codex","primary":{"usedPercent":25,"windowDurationMins":300,"resetsAt":9},"secondary":{"usedPercent":100,"windowDurationMins":10080,"resetsAt":null}}`: {
			{Name: "5-hour", Used: new(0.25), Resets: time.Unix(9, 0)}, {Name: "weekly", Used: new(1.0)},
		},
		`{"limitId":"codex_x","limitName":"Spark","secondary":{"usedPercent":0,"windowDurationMins":null}}`: {
			{Name: "secondary Spark", Used: new(0.0)},
		},
		`{"limitId":"codex","primary":null,"secondary":null}`: nil,
		`{"primary":"a new shape"}`:                           nil,
	} {
		if diff := cmp.Diff(want, quotaWindows([]byte(`{"rateLimits":`+limit+`}`))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", limit, diff)
		}
	}
}
