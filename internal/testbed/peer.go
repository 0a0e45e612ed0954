package testbed

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// A Peer is a fake's end of its stdio. One goroutine may read and many may write.
// Wherever it takes a value to send, a string is sent as written, and any other
// value is marshalled.
type Peer struct {
	Args []string
	// Start counts the fakes started in the bed, from 1 up to this one.
	Start int

	in         *bufio.Reader
	transcript *os.File
	writing    sync.Mutex
	calls      atomic.Int64
}

// Read returns the next line. At the end of stdin the process exits with status 0.
func (p *Peer) Read() Message {
	line, err := p.in.ReadBytes('\n')
	if err != nil && len(line) == 0 {
		p.Exit(0)
	}
	line = bytes.TrimRight(line, "\r\n")
	if p.transcript != nil {
		fmt.Fprintf(p.transcript, "%s\n", line)
	}
	return line
}

// Expect skips to the next message of one of those kinds; see [Message.Kind].
func (p *Peer) Expect(kinds ...string) Message {
	for {
		if m := p.Read(); slices.Contains(kinds, m.Kind()) {
			return m
		}
	}
}

// Write writes to stdout, adding nothing.
func (p *Peer) Write(b []byte) (int, error) {
	p.writing.Lock()
	defer p.writing.Unlock()
	return os.Stdout.Write(b)
}

// Send writes v as a line.
func (p *Peer) Send(v any) { p.Sendf("%s", encode(v)) }

// Sendf writes a formatted line.
func (p *Peer) Sendf(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

// Trickle writes v as a line, one byte in each write.
func (p *Peer) Trickle(v any) {
	for _, b := range append(encode(v), '\n') {
		_, _ = p.Write([]byte{b}) // a closed pipe ends the process by SIGPIPE
	}
}

// Reply answers a JSON-RPC request.
func (p *Peer) Reply(to Message, result any) {
	p.Sendf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, to.Get("id"), encode(result))
}

// Fail answers a JSON-RPC request with an error.
func (p *Peer) Fail(to Message, code int, message string) {
	p.Sendf(`{"jsonrpc":"2.0","id":%s,"error":%s}`, to.Get("id"), encode(map[string]any{"code": code, "message": message}))
}

// Notify sends a JSON-RPC notification.
func (p *Peer) Notify(method string, params any) {
	p.Sendf(`{"jsonrpc":"2.0","method":%q,"params":%s}`, method, encode(params))
}

// Call sends a JSON-RPC request, and skips to its response.
func (p *Peer) Call(method string, params any) Message {
	id := fmt.Sprint("fake-", p.calls.Add(1))
	p.Sendf(`{"jsonrpc":"2.0","id":%q,"method":%q,"params":%s}`, id, method, encode(params))
	for {
		if m := p.Read(); m.Text("id") == id && m.Get("method") == nil {
			return m
		}
	}
}

// Hang ignores stdin, its end and TERM until the process is killed.
func (p *Peer) Hang() {
	signal.Ignore(syscall.SIGTERM)
	time.Sleep(time.Hour)
	p.Exit(1)
}

// Exit ends the process.
func (*Peer) Exit(status int) { exit(status, nil) }
