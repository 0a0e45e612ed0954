//go:build linux

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/testbed"
)

// acpx returns the command of that ACP client, on loadagent.
func acpx(t testing.TB, args ...string) []string {
	dir := testbed.Package(t, driver.Package{Name: "acpx", Version: "0.19.1", Node: 22})
	return append([]string{"node", filepath.Join(dir, "dist", "cli.js"), "--agent", testbed.Loadagent(t)[0]}, args...)
}

// acpText returns the text in a line of ACP, if it has any.
func acpText(t testing.TB, line []byte) string {
	var m struct {
		Params struct {
			Update struct{ Content struct{ Text string } }
		}
	}
	must(t, json.Unmarshal(line, &m))
	return m.Params.Update.Content.Text
}

// installSandboxAgent returns a folder with the native sandbox-agent, without its
// wrapper for Node.js, and with loadagent under the name of an agent that it knows.
func installSandboxAgent(t testing.TB) string {
	name := "@sandbox-agent/cli-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	dir := testbed.Package(t, driver.Package{Name: name, Version: "0.4.2"})
	program, err := os.ReadFile(filepath.Join(dir, "bin", "sandbox-agent"))
	must(t, err)
	bin := testbed.New(t).Mkdir("peer")
	must(t, os.WriteFile(filepath.Join(bin, "sandbox-agent"), program, 0o755))
	must(t, os.Symlink(testbed.Loadagent(t)[0], filepath.Join(bin, "pi-acp")))
	return bin
}

// A host is a server that puts an agent behind HTTP: Reins or sandbox-agent.
type host struct {
	t          testing.TB
	url, token string
	pid        int
	client     *http.Client
	// open begins a session.
	open func() *line
	stop func()
}

// A line is a session on a host, with its stream of server-sent events.
type line struct {
	t      testing.TB
	id     string
	events io.Reader
	send   func(prompt string) error
	// ending is in a turn's last event, and text finds the streamed text in any.
	ending string
	text   func(data []byte) string
}

func (u *user) reinsHost() *host {
	server := u.start("serve", "--listen", "127.0.0.1:0", "--log-level", "error")
	var ready rest.Ready
	must(u.t, json.NewDecoder(server.stdout).Decode(&ready))
	h := u.newHost(ready.URL, ready.PID, func() {
		must(u.t, server.Process.Signal(syscall.SIGTERM))
		server.exits(0)
	})
	h.token = ready.Token
	h.open = func() *line {
		var created struct{ ID string }
		must(h.t, h.post("/v1/sessions", map[string]string{"dir": u.Dir}, &created))
		path := "/v1/sessions/" + created.ID
		return &line{
			t: h.t, id: created.ID, events: h.follow(path + "/events"), ending: `"type":"run.completed"`,
			send: func(prompt string) error { return h.post(path+"/runs", map[string]string{"prompt": prompt}, new(any)) },
			text: func(data []byte) string {
				var e event.Event
				must(h.t, e.UnmarshalJSON(data))
				delta, _ := e.Data.(event.MessageDelta)
				return delta.Text
			},
		}
	}
	return h
}

func (u *user) sandboxAgentHost(bin string) *host {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(u.t, err)
	address := free.Addr().(*net.TCPAddr)
	must(u.t, free.Close())
	cmd := u.Command(filepath.Join(bin, "sandbox-agent"), "server", "--no-telemetry", "--no-token", "--port", fmt.Sprint(address.Port))
	cmd.Env = slices.Concat(cmd.Env, []string{"PATH=" + bin, "SANDBOX_AGENT_REQUIRE_PREINSTALL=1"})
	must(u.t, cmd.Start())
	h := u.newHost("http://"+address.String(), cmd.Process.Pid, func() {
		_ = cmd.Process.Kill() // it does not stop when asked, while it has an agent
		_ = cmd.Wait()
	})
	for began := time.Now(); ; time.Sleep(200 * time.Microsecond) { // it does not say when it listens
		conn, err := net.Dial("tcp", address.String())
		if err == nil {
			must(u.t, conn.Close())
			break
		} else if time.Since(began) > deadline {
			u.t.Fatal(err)
		}
	}
	sessions := 0
	h.open = func() *line {
		sessions++
		path, calls := fmt.Sprint("/v1/acp/s", sessions), 0
		call := func(method string, params any) error {
			calls++
			return h.post(path+"?agent=pi", map[string]any{"jsonrpc": "2.0", "id": calls, "method": method, "params": params}, new(any))
		}
		must(h.t, call("initialize", map[string]int{"protocolVersion": 1}))
		return &line{
			t: h.t, events: h.follow(path), ending: `"stopReason"`,
			send: func(prompt string) error {
				return call("session/prompt", map[string]any{"sessionId": "s", "prompt": []map[string]string{{"type": "text", "text": prompt}}})
			},
			text: func(data []byte) string { return acpText(h.t, data) },
		}
	}
	return h
}

func (u *user) newHost(url string, pid int, stop func()) *host {
	h := &host{t: u.t, url: url, pid: pid, client: &http.Client{Transport: &http.Transport{DisableCompression: true}}}
	h.stop = func() {
		h.client.CloseIdleConnections()
		stop()
	}
	return h
}

func (h *host) do(method, path, accept string, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequest(method, h.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Accept": {accept}, "Content-Type": {"application/json"}, "Authorization": {"Bearer " + h.token}}
	response, err := h.client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		problem, _ := io.ReadAll(response.Body)
		return nil, fmt.Errorf("%s %s: %s: %s", method, path, response.Status, problem)
	}
	return response.Body, nil
}

func (h *host) post(path string, body, reply any) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	response, err := h.do(http.MethodPost, path, "application/json", encoded)
	if err != nil {
		return err
	}
	defer response.Close()
	text, err := io.ReadAll(response)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, reply)
}

func (h *host) follow(path string) io.Reader {
	events, err := h.do(http.MethodGet, path, "text/event-stream", nil)
	must(h.t, err)
	h.t.Cleanup(func() { _ = events.Close() })
	return events
}

// An exchange is what a line's reader got in one turn.
type exchange struct {
	began time.Time
	took  time.Duration
	// pieces are those of the streamed text, each with the time that it arrived.
	pieces []piece
}

type piece struct {
	text string
	at   time.Time
}

func (e exchange) text() string {
	var text strings.Builder
	for _, p := range e.pieces {
		text.WriteString(p.text)
	}
	return text.String()
}

// turn sends a prompt and reads to its last event.
func (l *line) turn(prompt string) exchange { return l.decode(l.listen(prompt)) }

// arrivals are the bytes of a turn's stream, and when each read of them ended.
type arrivals struct {
	began  time.Time
	took   time.Duration
	stream []byte
	reads  []arrival
}

type arrival struct {
	end int
	at  time.Time
}

// listen only stores bytes, so that a host with more events is not charged for their parsing.
func (l *line) listen(prompt string) *arrivals {
	a, sent := &arrivals{stream: make([]byte, 0, 64<<10), began: time.Now()}, make(chan error, 1)
	go func() { sent <- l.send(prompt) }()
	for ended := false; !ended || !bytes.HasSuffix(a.stream, []byte("\n\n")); {
		a.stream = slices.Grow(a.stream, 32<<10)
		n, err := l.events.Read(a.stream[len(a.stream):cap(a.stream)])
		must(l.t, err)
		from := max(0, len(a.stream)-len(l.ending))
		a.stream = a.stream[:len(a.stream)+n]
		a.reads = append(a.reads, arrival{len(a.stream), time.Now()})
		ended = ended || bytes.Contains(a.stream[from:], []byte(l.ending))
	}
	must(l.t, <-sent)
	a.took = time.Since(a.began)
	return a
}

// delays returns how long each chunk of "pace" took to arrive. None may be missing.
func (e exchange) delays(t testing.TB, chunks int) (delays []time.Duration) {
	for _, piece := range e.pieces {
		for chunk := range strings.Lines(piece.text) {
			var seq, sent int64
			if _, err := fmt.Sscan(chunk, &seq, &sent); err != nil || int(seq) != len(delays)+1 {
				t.Fatalf("got %q after %d chunks", chunk, len(delays))
			}
			delays = append(delays, piece.at.Sub(time.Unix(0, sent)))
		}
	}
	if len(delays) != chunks {
		t.Fatalf("got %d chunks, want %d", len(delays), chunks)
	}
	return delays
}

func (l *line) decode(a *arrivals) exchange {
	e, stream, arrivals := exchange{began: a.began, took: a.took}, a.stream, a.reads
	end := 0
	for field := range bytes.Lines(stream) {
		for end += len(field); arrivals[0].end < end; {
			arrivals = arrivals[1:]
		}
		if data, ok := bytes.CutPrefix(field, []byte("data: ")); ok {
			if text := l.text(data); text != "" {
				e.pieces = append(e.pieces, piece{text, arrivals[0].at})
			}
		}
	}
	return e
}

// echo returns the time of a turn that says one word.
func (l *line) echo() time.Duration {
	e := l.turn("echo hi")
	sameText(l.t, "the stream", e.text(), "hi")
	return e.took
}
