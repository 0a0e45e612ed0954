//go:build linux

package e2e

import (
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

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/testbed"
)

// acpx is the ACP client that Reins is measured against.
var acpx = driver.Package{Name: "acpx", Version: "0.19.1", Node: 22}

func BenchmarkColdEcho(b *testing.B) { race(b, "echo hi", "hi") }

func BenchmarkFlood(b *testing.B) { race(b, "flood 100000", flooded(100_000)) }

// race has Reins and acpx take turns at a prompt, in each format, and reports
// their median times and highest peaks. Every run starts in an empty home.
func race(b *testing.B, prompt, answer string) {
	testbed.Isolated(b)
	cli := filepath.Join(testbed.Package(b, acpx), "dist", "cli.js")
	for _, format := range []string{"text", "json"} {
		b.Run(format, func(b *testing.B) {
			var ours, theirs samples
			round := func() {
				u := withLoadagent(b)
				o := ours.take(u, testbed.Binary(b), "run", "--session", session, "--format", format, prompt)
				if format == "json" {
					sameText(b, "reins", o.streamed(), answer)
				} else {
					sameText(b, "reins", o.stdout, strings.TrimSuffix(answer, "\n")+"\n")
				}
				sameText(b, "the log", u.log().streamed(), answer)

				o = theirs.take(u, "node", cli, "--agent", testbed.Loadagent(b)[0], "--format", format, "exec", prompt)
				if format == "json" {
					sameText(b, "acpx", chunks(o), answer)
				} else if !strings.Contains(o.stdout, "\n"+answer) {
					b.Errorf("acpx did not print the answer whole\n%s", o)
				}
			}
			round() // to read the programs from disk
			ours, theirs = nil, nil
			for b.Loop() {
				round()
			}
			b.ReportMetric(0, "ns/op") // a round also makes beds and checks output
			ours.typical().report(b, "reins")
			theirs.typical().report(b, "acpx")
			b.ReportMetric(float64(theirs.typical().Wall)/float64(ours.typical().Wall), "times-faster")
		})
	}
}

// chunks returns the text in the ACP messages that acpx printed.
func chunks(o outcome) string {
	var text strings.Builder
	for line := range strings.Lines(o.stdout) {
		var m struct {
			Params struct {
				Update struct{ Content struct{ Text string } }
			}
		}
		must(o.t, json.Unmarshal([]byte(line), &m))
		text.WriteString(m.Params.Update.Content.Text)
	}
	return text.String()
}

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
	slices.Sort(walls)
	slices.Sort(cpus)
	t.Wall, t.CPU = walls[len(s)/2], cpus[len(s)/2]
	return t
}

func (s sample) report(b *testing.B, name string) {
	b.ReportMetric(s.Wall.Seconds()*1e3, name+"-ms")
	b.ReportMetric(s.CPU.Seconds()*1e3, name+"-cpu-ms")
	b.ReportMetric(float64(s.Peak)/1e6, name+"-MB")
}
