package harness_test

import (
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

// BenchmarkNativeSessions lists 1,000 sessions of one format, asking every harness.
func BenchmarkNativeSessions(b *testing.B) {
	for _, name := range readOffline {
		b.Run(name, func(b *testing.B) {
			r := rig.Open(b, testbed.New(b), reins.Options{Drivers: harness.All()})
			r.Bed.PlantSessions(name, 1000, 15)
			for b.Loop() {
				if sessions, err := r.NativeSessions(r.Ctx, "", r.Bed.Dir); err != nil || len(sessions) != 1000 {
					b.Fatalf("got %d sessions and %v", len(sessions), err)
				}
			}
		})
	}
}

// BenchmarkNativeHistory reads one of 200 MB, and reports the most heap in use.
func BenchmarkNativeHistory(b *testing.B) {
	const turns = 20_000
	for _, name := range readOffline {
		b.Run(name, func(b *testing.B) {
			r := rig.Open(b, testbed.New(b), reins.Options{Drivers: drivers(name)})
			id := r.Bed.PlantSessions(name, 1, turns)[0]
			debug.FreeOSMemory()
			var heap uint64
			for b.Loop() {
				read := 0
				for _, err := range r.NativeHistory(r.Ctx, name, r.Bed.Dir, id) {
					if err != nil {
						b.Fatal(err)
					}
					if read++; read%500 == 0 {
						var stats runtime.MemStats
						runtime.ReadMemStats(&stats)
						heap = max(heap, stats.HeapInuse)
					}
				}
				if read != 3*turns {
					b.Fatalf("read %d events, want %d", read, 3*turns)
				}
			}
			b.ReportMetric(float64(heap)/1e6, "heap-MB")
		})
	}
}
