//go:build postgres && unix

package place_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/reins/reins/internal/flow"
)

// BenchmarkBatch runs 48 flows of one two-second turn on one node, and then on
// three, each with a capacity of 4. The time is from the first start to the last end.
func BenchmarkBatch(b *testing.B) {
	var one, three time.Duration
	for b.Loop() {
		one += batch(b, 1)
		three += batch(b, 3)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(one.Seconds()/float64(b.N), "s/one-node")
	b.ReportMetric(three.Seconds()/float64(b.N), "s/three-nodes")
	b.ReportMetric(float64(one)/float64(three), "times")
}

func batch(b *testing.B, nodes int) time.Duration {
	r := newRig(b, "paced", "steps: {turn: {prompt: pace 20 100}}")
	first := r.add("n0", 4)
	defer first.Stop()
	for i := 1; i < nodes; i++ {
		defer r.add(fmt.Sprint("n", i), 4).Stop()
	}
	began := time.Now()
	ids := r.startMany(first, 48, "paced", func(int) object { return object{} })
	for r.count("reins.placements") > 0 {
		time.Sleep(250 * time.Millisecond)
	}
	var ended time.Time
	for _, id := range ids {
		if state := r.await(first, id, flow.Completed, ""); state.Updated.After(ended) {
			ended = state.Updated
		}
	}
	return ended.Sub(began)
}
