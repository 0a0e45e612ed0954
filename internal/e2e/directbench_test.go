//go:build linux

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
)

// BenchmarkFirstDelta times the first words of a real harness on the scripted model,
// through Reins and to a client that speaks its protocol and does nothing else.
func BenchmarkFirstDelta(b *testing.B) {
	needClaudeAndCodex(b)
	for _, p := range protocols {
		b.Run(p.harness+"/cold", func(b *testing.B) {
			u, cli := p.setUp(b)
			rounds(b, func(t tally) {
				began := time.Now()
				run := u.start("run", "--harness", p.harness, "--format", "json", "say hello")
				await[event.MessageDelta](run)
				t.add("reins", time.Since(began))
				sameText(b, "reins", run.exits(0).streamed(), "hello")

				began = time.Now()
				d := p.start(b, cli)
				defer d.stop()
				t.add("direct", d.turn().Sub(began))
			}).reportAdded(b)
		})
		b.Run(p.harness+"/warm", func(b *testing.B) {
			u, cli := p.setUp(b)
			h, d := u.reinsHost(), p.start(b, cli)
			defer h.stop()
			defer d.stop()
			l := h.open()
			rounds(b, func(t tally) {
				const settling = 300 * time.Millisecond // a harness goes on working after its turn
				time.Sleep(settling)
				e := l.turn("say hello")
				sameText(b, "reins", e.text(), "hello")
				t.add("reins", e.pieces[0].at.Sub(e.began))

				time.Sleep(settling)
				began := time.Now()
				t.add("direct", d.turn().Sub(began))
			}).reportAdded(b)
		})
	}
}

func (t tally) reportAdded(b *testing.B) {
	b.ReportMetric(milliseconds(quantile(t["reins"], 0.5)-quantile(t["direct"], 0.5)), "added-ms")
}

// A protocol is the least that drives a harness.
type protocol struct {
	harness string
	args    []string
	// open makes a session, and returns the line that prompts it.
	open func(*direct) string
	// delta is in the first line that has text, and end in a turn's last.
	delta, end string
}

var protocols = []protocol{{
	harness: "claude",
	args:    strings.Fields("-p --input-format stream-json --output-format stream-json --verbose --include-partial-messages"),
	open:    func(*direct) string { return `{"type":"user","message":{"role":"user","content":"say hello"}}` },
	delta:   `"text_delta"`, end: `"type":"result"`,
}, {
	harness: "codex",
	args:    []string{"app-server"},
	open: func(d *direct) string {
		d.send(`{"id":1,"method":"initialize","params":{"clientInfo":{"name":"direct","version":"1"}}}`)
		d.until(`"id":1,`)
		d.send(`{"method":"initialized"}`)
		d.send(`{"id":2,"method":"thread/start","params":{}}`)
		return fmt.Sprintf(`{"id":3,"method":"turn/start","params":{"threadId":%s,"input":[{"type":"text","text":"say hello"}]}}`,
			d.until(`"id":2,`).Get("result.thread.id"))
	},
	delta: `"item/agentMessage/delta"`, end: `"turn/completed"`,
}}

// setUp gives Reins and the direct client a home each, and one model.
func (p protocol) setUp(b *testing.B) (*user, *testbed.CLI) {
	u, model := withModel(b)
	u.configure(fmt.Sprintf("default_harness = %q\n%s", p.harness, u.ReadFile(u.ReinsHome+"/config.toml")))
	return u, testbed.New(b).CLI(p.harness, model.URL)
}

// A direct is a harness with no Reins before it.
type direct struct {
	protocol
	t      testing.TB
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	prompt string
}

func (p protocol) start(t testing.TB, cli *testbed.CLI) *direct {
	d := &direct{protocol: p, t: t, cmd: cli.Command(p.args...)}
	out, err := d.cmd.StdoutPipe()
	must(t, err)
	d.in, err = d.cmd.StdinPipe()
	must(t, err)
	must(t, d.cmd.Start())
	d.out = bufio.NewReader(out)
	d.prompt = p.open(d)
	return d
}

func (d *direct) send(line string) {
	_, err := fmt.Fprintln(d.in, line)
	must(d.t, err)
}

func (d *direct) until(text string) testbed.Message {
	for {
		line, err := d.out.ReadString('\n')
		must(d.t, err)
		if strings.Contains(line, text) {
			return testbed.Message(line)
		}
	}
}

// turn returns when the first text came.
func (d *direct) turn() time.Time {
	d.send(d.prompt)
	d.until(d.delta)
	at := time.Now()
	d.until(d.end)
	return at
}

func (d *direct) stop() {
	must(d.t, d.in.Close())
	_, _ = io.Copy(io.Discard, d.out) // Wait tells how it ended
	must(d.t, d.cmd.Wait())
}
