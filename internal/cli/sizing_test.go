//go:build linux && postgres

package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/pgtest"
)

// BenchmarkLiveSessions measures what a node and its database spend on each session
// that has a harness, a run and a reader: first while all wait for an approval, and
// then while each streams five deltas a second.
func BenchmarkLiveSessions(b *testing.B) {
	const sessions, window = 200, 10 * time.Second
	n := startMeasuredNode(b)
	n.begin("first") // which pays for what is made once
	n.awaitEvents("request.opened", 1)
	empty := n.sample()
	for i := range sessions {
		n.begin(fmt.Sprint("s", i))
		n.awaitEvents("request.opened", int64(i+2))
	}
	started := n.sample()
	time.Sleep(window)
	waited := n.sample()

	for i := range sessions {
		session := fmt.Sprint("/v1/sessions/s", i)
		request := testbed.Message(n.call("GET", session+"/requests", "")).Text("items.0.id")
		n.call("POST", session+"/requests/"+request, `{"decision":"once"}`)
		n.call("POST", session+"/runs", `{"prompt":"pace 100000 200"}`)
	}
	n.awaitEvents("run.started", 2*sessions+1)
	from := n.sample()
	for b.Loop() {
		time.Sleep(window)
	}
	to := n.sample()

	const kB, ms, µs = 1e3, 1e-3, 1e-6
	events := to.deltas - from.deltas
	for unit, value := range map[string]float64{
		"ns/op":                     0,
		"empty-node-MB":             empty.node.memory / 1e6,
		"node-kB/session":           (to.node.memory - empty.node.memory) / sessions / kB,
		"guard-kB/session":          (to.guards.memory - empty.guards.memory) / sessions / kB,
		"threads/session":           (to.node.threads + to.guards.threads - empty.node.threads - empty.guards.threads) / sessions,
		"files/session":             (to.files - empty.files) / sessions,
		"connections":               to.connections,
		"node-ms/start":             (started.node.cpu + started.guards.cpu - empty.node.cpu - empty.guards.cpu) / sessions / ms,
		"db-ms/start":               (started.db.cpu - empty.db.cpu) / sessions / ms,
		"node-µs/waiting-session-s": (waited.node.cpu - started.node.cpu) / sessions / window.Seconds() / µs,
		"db-µs/waiting-session-s":   (waited.db.cpu - started.db.cpu) / sessions / window.Seconds() / µs,
		"events/s":                  events / b.Elapsed().Seconds(),
		"node-µs/event":             (to.node.cpu + to.guards.cpu - from.node.cpu - from.guards.cpu) / events / µs,
		"db-µs/event":               (to.db.cpu - from.db.cpu) / events / µs,
		"db-B/event":                (to.stored - from.stored) / events,
		"wal-B/event":               (to.wal - from.wal) / events,
	} {
		b.ReportMetric(value, unit)
	}
}

// A measuredNode is a `reins serve` on a PostgreSQL of its own.
type measuredNode struct {
	rest.Ready
	b      *testing.B
	db     *pgx.Conn
	client *http.Client
	// seen counts the events that readers have had, by their type.
	seen map[string]*atomic.Int64
}

func startMeasuredNode(b *testing.B) *measuredNode {
	testbed.Isolated(b) // so that /proc has only our processes
	bed, database := testbed.New(b), pgtest.Start(b, "fsync = on", "synchronous_commit = on").URL(b)
	bed.WriteFile(filepath.Join(bed.ReinsHome, "config.toml"),
		fmt.Sprintf("default_harness = 'load'\nharness.load = { driver = 'acp', command = [%q] }", testbed.Loadagent(b)[0]))
	bed.Setenv("REINS_DATABASE=" + database)
	n := &measuredNode{b: b, client: &http.Client{Transport: &http.Transport{}}, seen: map[string]*atomic.Int64{
		"request.opened": {}, "run.started": {}, "message.delta": {},
	}}
	cmd := bed.Command(testbed.Binary(b), "serve", "--listen", "127.0.0.1:0", "--log-level", "error")
	cmd.Dir = bed.Home // no repository, as a checkpoint's cost is the repository's
	stdout, err := cmd.StdoutPipe()
	n.must(err)
	n.must(cmd.Start())
	b.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGKILL)
		_ = cmd.Wait() // it was killed
		bed.AwaitNoProcesses()
		n.client.CloseIdleConnections()
	})
	n.must(json.NewDecoder(stdout).Decode(&n.Ready))
	n.db, err = pgx.Connect(b.Context(), database)
	n.must(err)
	b.Cleanup(func() { _ = n.db.PgConn().Conn().Close() })
	return n
}

func (n *measuredNode) must(err error) {
	n.b.Helper()
	if err != nil {
		n.b.Fatal(err)
	}
}

func (n *measuredNode) open(method, path, body string) io.ReadCloser {
	req, err := http.NewRequestWithContext(n.b.Context(), method, n.URL+path, strings.NewReader(body))
	n.must(err)
	req.Header.Set("Authorization", "Bearer "+n.Token)
	resp, err := n.client.Do(req)
	if n.must(err); resp.StatusCode >= http.StatusMultipleChoices {
		n.b.Fatalf("%s %s: %s", method, path, resp.Status)
	}
	return resp.Body
}

func (n *measuredNode) call(method, path, body string) string {
	reply := n.open(method, path, body)
	defer reply.Close()
	text, err := io.ReadAll(reply)
	n.must(err)
	return string(text)
}

// begin starts a session that asks for an approval, and a reader of it.
func (n *measuredNode) begin(name string) {
	n.call("POST", "/v1/sessions", fmt.Sprintf(`{"name":%q}`, name))
	stream := n.open("GET", "/v1/sessions/"+name+"/events", "")
	go func() {
		defer stream.Close()
		for lines := bufio.NewScanner(stream); lines.Scan(); {
			for kind, count := range n.seen {
				if strings.Contains(lines.Text(), `"type":"`+kind+`"`) {
					count.Add(1)
				}
			}
		}
	}()
	n.call("POST", "/v1/sessions/"+name+"/runs", `{"prompt":"permit execute"}`)
}

func (n *measuredNode) awaitEvents(kind string, count int64) {
	testbed.Await(n.b, kind, func() bool { return n.seen[kind].Load() >= count })
}

// A cost is that of some processes. Its memory is what they share with no other.
type cost struct{ memory, cpu, threads float64 }

type sample struct {
	node, guards, db                        cost
	files, connections, stored, wal, deltas float64
}

func (n *measuredNode) sample() (s sample) {
	n.must(n.db.QueryRow(n.b.Context(), `SELECT (SELECT COUNT(*) - 1 FROM pg_stat_activity WHERE datname = current_database() AND usename = user),
		pg_total_relation_size('reins.events'), pg_current_wal_lsn() - '0/0'`).Scan(&s.connections, &s.stored, &s.wal))
	s.deltas = float64(n.seen["message.delta"].Load())
	files, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", n.PID)) // which only root may list
	s.files = float64(len(files))
	stats, err := filepath.Glob("/proc/[0-9]*/stat")
	n.must(err)
	for _, path := range stats {
		stat, _ := os.ReadFile(path) // it may have ended
		status, _ := os.ReadFile(path + "us")
		name, rest, found := strings.Cut(string(stat), ") ")
		if !found {
			continue
		}
		const parent, user, system, threads, tick = 1, 11, 12, 17, 0.01
		fields := strings.Fields(rest)
		var c *cost
		switch {
		case strings.HasPrefix(name, fmt.Sprint(n.PID, " ")):
			c = &s.node
		case fields[parent] == strconv.Itoa(n.PID):
			c = &s.guards
		case strings.HasSuffix(name, "(postgres"):
			c = &s.db
		default:
			continue
		}
		_, anonymous, _ := strings.Cut(string(status), "RssAnon:")
		c.memory += 1024 * leadingNumber(anonymous)
		c.cpu += tick * (leadingNumber(fields[user]) + leadingNumber(fields[system]))
		c.threads += leadingNumber(fields[threads])
	}
	return s
}

// leadingNumber reads the one with which text begins.
func leadingNumber(text string) (n float64) {
	_, _ = fmt.Sscan(text, &n) // a zombie has no memory
	return n
}
