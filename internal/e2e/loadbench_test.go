//go:build linux

package e2e

import (
	"flag"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reins/reins/internal/testbed"
)

var (
	loadSessions = flag.Int("load.sessions", 500, "the sessions of BenchmarkLoad")
	loadSeconds  = flag.Int("load.seconds", 20, "how long each streams in a round of BenchmarkLoad")
)

const chunkPeriod = time.Second / 20

// BenchmarkLoad has every session of one server stream 20 chunks a second to its own
// reader, and times each chunk from the agent's pipe to the reader's read. Just
// waking that many agents can take most of a small machine, so in one form a
// single pacer writes to all their pipes.
func BenchmarkLoad(b *testing.B) {
	testbed.Isolated(b)
	chunks := *loadSeconds * int(time.Second/chunkPeriod)
	b.Run("agents", func(b *testing.B) {
		load(b, fmt.Sprintf("pace %d %d", chunks, chunkPeriod.Milliseconds()), chunks)
	})
	b.Run("pacer", func(b *testing.B) { load(b, "lend "+startPacer(b, chunks), chunks) })
}

// startPacer returns the socket at which agents lend it their stdout.
func startPacer(b *testing.B, chunks int) string {
	listener, err := net.Listen("unix", fmt.Sprint("@reins-pacer-", os.Getpid()))
	must(b, err)
	var pacing sync.WaitGroup
	b.Cleanup(func() {
		must(b, listener.Close())
		pacing.Wait()
	})
	pacing.Go(func() {
		for {
			agent, err := listener.Accept()
			if err != nil {
				return
			}
			pacing.Go(func() {
				if err := paceFor(agent, chunks); err != nil {
					b.Error(err)
				}
			})
		}
	})
	return listener.Addr().String()
}

// paceFor writes what "pace" would. A chunk bears the time that it was due, so that
// a pacer who is late counts against the server.
func paceFor(agent net.Conn, chunks int) error {
	defer agent.Close()
	var pid, session string
	if _, err := fmt.Fscanln(agent, &pid, &session); err != nil {
		return err
	}
	stdout, err := os.OpenFile("/proc/"+pid+"/fd/1", os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer stdout.Close()
	for seq, due := 1, time.Now(); seq <= chunks && err == nil; seq++ {
		due = due.Add(chunkPeriod)
		time.Sleep(time.Until(due))
		_, err = fmt.Fprintf(stdout, `{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":%q,`+
			`"update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"%d %d\n"}}}}`+"\n", session, seq, due.UnixNano())
	}
	return err
}

func load(b *testing.B, prompt string, chunks int) {
	u := withLoadagent(b)
	must(b, os.RemoveAll(u.Path(".git"))) // a checkpoint's cost is the repository's
	h := u.reinsHost()
	defer h.stop()
	lines := make([]*line, *loadSessions)
	for i := range lines {
		lines[i] = h.open()
		lines[i].echo()
	}

	var delays []time.Duration
	var server, agents time.Duration
	for b.Loop() {
		serverBefore, agentsBefore := u.cpuTimes(h.pid)
		streams := make([]*arrivals, len(lines))
		var reading sync.WaitGroup
		for i, l := range lines {
			reading.Go(func() { streams[i] = l.listen(prompt) })
			time.Sleep(4 * time.Millisecond) // as prompts do not all come in one instant
		}
		reading.Wait()
		serverAfter, agentsAfter := u.cpuTimes(h.pid)
		server, agents = server+serverAfter-serverBefore, agents+agentsAfter-agentsBefore
		for i, l := range lines {
			delays = append(delays, l.decode(streams[i]).delays(b, chunks)...)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(milliseconds(quantile(delays, 0.5)), "p50-ms")
	b.ReportMetric(milliseconds(quantile(delays, 0.99)), "p99-ms")
	b.ReportMetric(milliseconds(quantile(delays, 0.999)), "p99.9-ms")
	b.ReportMetric(server.Seconds()*1e6/float64(len(delays)), "server-cpu-µs/chunk")
	b.ReportMetric(agents.Seconds()*1e6/float64(len(delays)), "others-cpu-µs/chunk")
	b.ReportMetric(resident(b, h.pid, "Rss"), "server-MB")
}

// cpuTimes returns the processor time of a server, and of the user's other processes.
func (u *user) cpuTimes(pid int) (server, others time.Duration) {
	for _, p := range u.Processes() {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.PID)) // it may have ended
		_, rest, _ := strings.Cut(string(stat), ") ")
		const userField, tick = 11, 10 * time.Millisecond
		var user, system int
		if fields := strings.Fields(rest); len(fields) > userField+1 {
			_, err := fmt.Sscan(fields[userField]+" "+fields[userField+1], &user, &system)
			must(u.t, err)
		}
		if p.PID == pid {
			server += time.Duration(user+system) * tick
		} else {
			others += time.Duration(user+system) * tick
		}
	}
	return server, others
}

// BenchmarkFloodMemory reports the peak memory of a fresh process under a flood, and under one ten times as long.
func BenchmarkFloodMemory(b *testing.B) {
	testbed.Isolated(b)
	peak := func(u *user, face string, chunks int) float64 {
		prompt, answer := fmt.Sprint("flood ", chunks), flooded(chunks)
		if face != "sse" {
			return float64(u.timeReins(face, prompt, answer).Peak) / 1e6
		}
		h := u.reinsHost()
		defer h.stop()
		sameText(u.t, "the stream", h.open().turn(prompt).text(), answer)
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", h.pid))
		must(u.t, err)
		var kB float64
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		_, err = fmt.Sscan(rest, &kB)
		must(u.t, err)
		return kB * 1024 / 1e6
	}
	for _, face := range []string{"text", "json", "sse"} {
		b.Run(face, func(b *testing.B) {
			var short, long []float64
			for b.Loop() {
				short, long = append(short, peak(withLoadagent(b), face, 100_000)), append(long, peak(withLoadagent(b), face, 1_000_000))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(quantile(short, 0.5), "short-MB")
			b.ReportMetric(quantile(long, 0.5), "long-MB")
			b.ReportMetric(quantile(long, 0.5)/quantile(short, 0.5), "long/short")
		})
	}
}
