package event

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestUsageArithmetic(t *testing.T) {
	n := func(v int64) *int64 { return &v }
	first := Usage{n(1000), n(10), n(20), n(30), n(5), new(0.25), false}
	second := Usage{n(800), n(1), n(2), n(3), n(0), new(0.5), true}
	total := Usage{n(1800), n(11), n(22), n(33), n(5), new(0.75), true}
	for name, c := range map[string]struct{ got, want Usage }{
		"sum":                    {first.Add(second), total},
		"share of a total":       {total.Sub(first), second},
		"unknown in both":        {Usage{}.Add(Usage{}), Usage{}},
		"known in one":           {Usage{Input: n(1)}.Add(Usage{Output: n(2)}), Usage{Input: n(1), Output: n(2)}},
		"unknown less something": {Usage{Input: n(3)}.Sub(Usage{Output: n(2)}), Usage{Input: n(3)}},
		"zero is known":          {Usage{Input: n(3)}.Sub(Usage{Input: n(3)}), Usage{Input: n(0)}},
	} {
		if diff := cmp.Diff(c.want, c.got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
