//go:build unix

package checkpoint

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

// BenchmarkSnapshot sets a snapshot of 20,000 files against git status, turn
// about, and reports the medians and their ratio.
func BenchmarkSnapshot(b *testing.B) {
	d := newDesk(b, "")
	name := func(i int) string { return fmt.Sprintf("pkg%d/sub%d/file%d.go", i/500, i/20, i) }
	for i := range 20_000 {
		d.WriteFile(name(i), strings.Repeat(fmt.Sprintln("// line of file", i), 40))
	}
	d.sh(`git config gc.auto 0; commit; git gc -q` + aged)

	edits := 0
	edit := func() {
		edits++
		for i := range 5 {
			d.WriteFile(name(i*4000), fmt.Sprint(edits))
		}
		d.WriteFile("new.go", fmt.Sprint(edits))
	}
	forget := func() { must(0, os.RemoveAll(d.home))(b) }
	for _, c := range []struct {
		name, setup string
		before      func()
	}{
		{"first", "", forget},
		{"unchanged", "", func() {}},
		{"edited", "", edit},
		{"first-dirty", "", forget},
		{"first-attributes", `git checkout -q .; rm -f new.go; echo '* text=auto' >.gitattributes; commit` + aged, forget},
	} {
		b.Run(c.name, func(b *testing.B) {
			d.sh(c.setup)
			d.snap()
			var ours, theirs []time.Duration
			for b.Loop() {
				c.before()
				start := time.Now()
				d.snap()
				between := time.Now()
				must(d.Command("git", "status").Output())(b)
				ours, theirs = append(ours, between.Sub(start)), append(theirs, time.Since(between))
			}
			median := func(all []time.Duration) float64 {
				return slices.Sorted(slices.Values(all))[len(all)/2].Seconds() * 1000
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(ours), "snapshot-ms")
			b.ReportMetric(median(theirs), "status-ms")
			b.ReportMetric(median(ours)/median(theirs), "ratio")
		})
	}
}
