//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins/internal/testbed"
)

// BenchmarkPeers has Reins take turns with acpx and sandbox-agent at the same work.
func BenchmarkPeers(b *testing.B) {
	testbed.Isolated(b)
	p := peers{installSandboxAgent(b)}
	b.Run("cold", inEachWorkspace(p.cold))
	b.Run("follow-up", inEachWorkspace(p.followUp))
	b.Run("warm", inEachWorkspace(p.warm))
	b.Run("flood", func(b *testing.B) {
		b.Run("text", func(b *testing.B) { p.floodCLI(b, "text") })
		b.Run("json", func(b *testing.B) { p.floodCLI(b, "json") })
		b.Run("sse", p.floodSSE)
	})
	b.Run("latency", p.latency)
	b.Run("memory", p.memory)
}

type peers struct{ sandboxAgent string }

// inEachWorkspace runs a benchmark in a plain folder, and in a git repository,
// where Reins alone also takes a checkpoint before and after each turn.
func inEachWorkspace(bench func(b *testing.B, in func(*user) *user)) func(*testing.B) {
	return func(b *testing.B) {
		b.Run("plain", func(b *testing.B) {
			bench(b, func(u *user) *user {
				must(b, os.RemoveAll(u.Path(".git")))
				return u
			})
		})
		b.Run("git", func(b *testing.B) { bench(b, func(u *user) *user { return u }) })
	}
}

// A tally holds the times of each contender, by name.
type tally map[string][]time.Duration

func (t tally) add(name string, times ...time.Duration) { t[name] = append(t[name], times...) }

// rounds plays a round to read the programs from disk, and then those that count.
// It reports each contender's median, and that as a multiple of Reins's.
func rounds(b *testing.B, round func(tally)) tally {
	round(tally{})
	t := tally{}
	for b.Loop() {
		round(t)
	}
	b.ReportMetric(0, "ns/op") // a round also makes beds and checks output
	for name, times := range t {
		b.ReportMetric(milliseconds(quantile(times, 0.5)), name+"-ms")
		if name != "reins" {
			b.ReportMetric(float64(quantile(times, 0.5))/float64(quantile(t["reins"], 0.5)), name+"/reins")
		}
	}
	return t
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1e3 }

// timeReins runs a prompt in the session, and checks what is printed.
func (u *user) timeReins(format, prompt, answer string) sample {
	var s samples
	o := s.take(u, testbed.Binary(u.t), "run", "--session", session, "--format", format, prompt)
	if format == "json" {
		sameText(u.t, "reins", o.streamed(), answer)
	} else {
		sameText(u.t, "reins", o.stdout, strings.TrimSuffix(answer, "\n")+"\n")
	}
	return s[0]
}

// timeAcpx is timeReins for acpx.
func (u *user) timeAcpx(format, answer string, args ...string) sample {
	var s samples
	o := s.take(u, acpx(u.t, append([]string{"--format", format}, args...)...)...)
	if format == "json" {
		var text strings.Builder
		for message := range strings.Lines(o.stdout) {
			text.WriteString(acpText(u.t, []byte(message)))
		}
		sameText(u.t, "acpx", text.String(), answer)
	} else if !strings.Contains("\n"+o.stdout, "\n"+answer) {
		u.t.Errorf("acpx did not print the answer whole\n%s", o)
	}
	return s[0]
}

// cold times one turn from nothing: "reins" in a home that it has used before, and
// "first-ever" in an empty one, where it also creates its store.
func (p peers) cold(b *testing.B, in func(*user) *user) {
	used := in(withLoadagent(b))
	rounds(b, func(t tally) {
		var s samples
		sameText(b, "reins", s.take(used, testbed.Binary(b), "run", "echo hi").stdout, "hi\n")
		t.add("reins", s[0].Wall)

		empty := in(withLoadagent(b))
		t.add("first-ever", empty.timeReins("text", "echo hi", "hi").Wall)
		sameText(b, "the log", empty.log().streamed(), "hi")

		t.add("acpx", used.timeAcpx("text", "hi", "exec", "echo hi").Wall)

		began := time.Now()
		h := used.sandboxAgentHost(p.sandboxAgent)
		defer h.stop()
		h.open().echo()
		t.add("sandbox-agent", time.Since(began))
	})
}

// openAcpx begins a session whose daemon and agent stay until the test ends.
func (u *user) openAcpx(name string) {
	new(samples).take(u, acpx(u.t, "sessions", "new", "-s", name)...)
	u.timeAcpx("text", "hi", "--ttl", "0", "prompt", "-s", name, "echo hi")
	u.t.Cleanup(func() {
		for _, p := range u.Processes() {
			if process, err := os.FindProcess(p.PID); err == nil && strings.Contains(p.Command, "__queue-owner") {
				_ = process.Kill() // an earlier clean-up may have
			}
		}
	})
}

func (peers) followUp(b *testing.B, in func(*user) *user) {
	u := in(withLoadagent(b))
	u.complete("--keep", "1h", "echo hi")
	defer func() { u.start("sessions", "delete", session).exits(0) }() // which ends its keeper
	u.openAcpx(session)
	rounds(b, func(t tally) {
		t.add("reins", u.timeReins("text", "echo hi", "hi").Wall)
		t.add("acpx", u.timeAcpx("text", "hi", "--ttl", "0", "prompt", "-s", session, "echo hi").Wall)
	})
}

// lines opens a session on each server.
func (p peers) lines(u *user) (lines map[string]*line, stop func()) {
	ours, theirs := u.reinsHost(), u.sandboxAgentHost(p.sandboxAgent)
	lines = map[string]*line{"reins": ours.open(), "sandbox-agent": theirs.open()}
	for _, l := range lines {
		l.echo()
	}
	return lines, func() {
		theirs.stop()
		ours.stop()
	}
}

func (p peers) warm(b *testing.B, in func(*user) *user) {
	lines, stop := p.lines(in(withLoadagent(b)))
	defer stop()
	rounds(b, func(t tally) {
		for range 50 {
			for name, l := range lines {
				time.Sleep(5 * time.Millisecond) // for the other to settle
				t.add(name, l.echo())
			}
		}
	}).reportTails(b)
}

func (t tally) reportTails(b *testing.B) {
	for name, times := range t {
		b.ReportMetric(milliseconds(quantile(times, 0.99)), name+"-p99-ms")
	}
}

const floodChunks = 100_000

func (peers) floodCLI(b *testing.B, format string) {
	prompt, answer := fmt.Sprint("flood ", floodChunks), flooded(floodChunks)
	var ourPeak, theirPeak int64
	rounds(b, func(t tally) {
		u := withLoadagent(b)
		ours, theirs := u.timeReins(format, prompt, answer), u.timeAcpx(format, answer, "exec", prompt)
		sameText(b, "the log", u.log().streamed(), answer)
		t.add("reins", ours.Wall)
		t.add("acpx", theirs.Wall)
		ourPeak, theirPeak = max(ourPeak, ours.Peak), max(theirPeak, theirs.Peak)
	})
	b.ReportMetric(float64(ourPeak)/1e6, "reins-MB")
	b.ReportMetric(float64(theirPeak)/1e6, "acpx-MB")
}

func (p peers) floodSSE(b *testing.B) {
	lines, stop := p.lines(withLoadagent(b))
	defer stop()
	answer := flooded(floodChunks)
	var lost []float64
	rounds(b, func(t tally) {
		for name, l := range lines {
			e := l.turn(fmt.Sprint("flood ", floodChunks))
			if t.add(name, e.took); name == "reins" {
				sameText(b, "the stream", e.text(), answer)
			} else {
				lost = append(lost, 100-100*float64(len(e.text()))/float64(len(answer)))
			}
		}
	})
	b.ReportMetric(quantile(lost, 0.5), "sandbox-agent-%lost")
}

// latency times each chunk from the agent's write to the reader's read.
func (p peers) latency(b *testing.B) {
	const chunks, unsettled = 520, 20
	lines, stop := p.lines(withLoadagent(b))
	defer stop()
	rounds(b, func(t tally) {
		for name, l := range lines {
			t.add(name, l.turn(fmt.Sprintf("pace %d 5", chunks)).delays(b, chunks)[unsettled:]...)
		}
	}).reportTails(b)
}

// memory weighs each server when idle, and then everything but the agents, with
// 50 sessions that have each taken a turn. It does so once, however many rounds.
func (p peers) memory(b *testing.B) {
	const sessions = 50
	weigh := func(u *user) (mb float64) {
		agents := 0
		for _, process := range u.Processes() {
			if program, _, _ := strings.Cut(process.Command, " "); slices.Contains([]string{"loadagent", "pi-acp"}, filepath.Base(program)) {
				agents++
			} else {
				mb += resident(b, process.PID, "Pss")
			}
		}
		if agents != sessions {
			b.Fatalf("%d agents are running, want %d", agents, sessions)
		}
		return mb
	}
	idle, live := map[string]float64{}, map[string]float64{}
	serve := func(name string, u *user, h *host) {
		defer h.stop()
		time.Sleep(3 * time.Second)
		idle[name] = resident(b, h.pid, "Rss")
		for range sessions {
			h.open().echo()
		}
		live[name] = weigh(u)
	}
	u := withLoadagent(b)
	serve("reins", u, u.reinsHost())
	u = newUser(b)
	serve("sandbox-agent", u, u.sandboxAgentHost(p.sandboxAgent))
	u = newUser(b)
	for i := range sessions {
		u.openAcpx(fmt.Sprint("s", i))
	}
	live["acpx"] = weigh(u)

	for b.Loop() {
	}
	b.ReportMetric(0, "ns/op")
	for name, mb := range idle {
		b.ReportMetric(mb, name+"-idle-RSS-MB")
	}
	for name, mb := range live {
		b.ReportMetric(mb, name+"-PSS-MB")
	}
	b.ReportMetric(live["acpx"]/live["reins"], "acpx/reins")
}
