//go:build linux

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/reins/reins/internal/testbed"
)

// A sample is the cost of one command.
type sample struct {
	Wall, CPU time.Duration
	// Peak is the resident bytes of the largest of its processes.
	Peak int64
}

// meter runs a command with its stdout in a file, and prints a sample. It is a
// process of its own because Linux starts a child's peak at its parent's.
var meter = testbed.Fake("meter", func(p *testbed.Peer) {
	check := func(err error) {
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			p.Exit(1)
		}
	}
	stdout, err := os.Create(p.Args[0])
	check(err)
	cmd := exec.Command(p.Args[1], p.Args[2:]...)
	cmd.Stdout, cmd.Stderr = stdout, os.Stderr
	began := time.Now()
	check(cmd.Run())
	wall, state := time.Since(began), cmd.ProcessState
	peak := int64(state.SysUsage().(*syscall.Rusage).Maxrss) << 10 //nolint:unconvert // it has 32 bits on some systems
	check(json.NewEncoder(os.Stdout).Encode(sample{wall, state.UserTime() + state.SystemTime(), peak}))
})

type samples []sample

// take adds the sample of a command, which must succeed.
func (s *samples) take(u *user, command ...string) outcome {
	u.t.Helper()
	stdout := filepath.Join(u.Mkdir("meter"), "stdout")
	var stderr strings.Builder
	cmd := u.Command(meter[0], slices.Concat(meter[1:], []string{stdout}, command)...)
	cmd.Stderr = &stderr
	printed, err := cmd.Output()
	if err != nil {
		u.t.Fatalf("%q: %v\n%s", command, err, &stderr)
	}
	var taken sample
	must(u.t, json.Unmarshal(printed, &taken))
	*s = append(*s, taken)
	return outcome{t: u.t, stdout: u.ReadFile(stdout), stderr: stderr.String()}
}

// typical returns the median of each time, and the highest peak.
func (s samples) typical() (t sample) {
	var walls, cpus []time.Duration
	for _, taken := range s {
		walls, cpus, t.Peak = append(walls, taken.Wall), append(cpus, taken.CPU), max(t.Peak, taken.Peak)
	}
	t.Wall, t.CPU = quantile(walls, 0.5), quantile(cpus, 0.5)
	return t
}

func (s sample) report(b *testing.B, name string) {
	b.ReportMetric(s.Wall.Seconds()*1e3, name+"-ms")
	b.ReportMetric(s.CPU.Seconds()*1e3, name+"-cpu-ms")
	b.ReportMetric(float64(s.Peak)/1e6, name+"-MB")
}

// quantile returns the value that has that share of the others below it.
func quantile[T cmp.Ordered](values []T, share float64) T {
	return slices.Sorted(slices.Values(values))[int(share*float64(len(values)))]
}

// resident returns a figure of a process's memory, such as Rss or Pss, in MB.
func resident(t testing.TB, pid int, figure string) (mb float64) {
	t.Helper()
	rollup, err := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
	must(t, err)
	_, rest, _ := strings.Cut(string(rollup), "\n"+figure+":")
	_, err = fmt.Sscan(rest, &mb)
	must(t, err)
	return mb * 1024 / 1e6
}
