package nanoclaw_test

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A daemon stands in for NanoClaw: one conversation, one client at a time, and
// replies that are lost if there is none.
type daemon struct {
	path     string
	listener *net.UnixListener
	serving  sync.WaitGroup

	mu           sync.Mutex
	sockets      []net.Conn
	client       net.Conn
	conversation []string
	// mute keeps it from answering each prompt with "ok".
	mute bool
}

func startDaemon(t *testing.T, path string) *daemon {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		t.Fatal(err)
	}
	d := &daemon{path: path, listener: listener}
	d.serving.Go(func() {
		for {
			socket, err := listener.Accept()
			if err != nil {
				return
			}
			d.locked(func() { d.sockets = append(d.sockets, socket) })
			d.serving.Go(func() { d.serve(socket) })
		}
	})
	t.Cleanup(func() {
		d.stop()
		d.serving.Wait()
	})
	return d
}

func (d *daemon) locked(f func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	f()
}

func (d *daemon) stop() {
	d.listener.Close()
	d.locked(func() {
		for _, socket := range d.sockets {
			socket.Close()
		}
	})
}

// serve decodes each chunk by itself, as NanoClaw does.
func (d *daemon) serve(socket net.Conn) {
	defer socket.Close()
	var pending string
	for chunk := make([]byte, 1000); ; {
		n, err := socket.Read(chunk)
		if err != nil {
			return
		}
		pending += strings.ToValidUTF8(string(chunk[:n]), "\uFFFD")
		for {
			line, rest, whole := strings.Cut(pending, "\n")
			if !whole {
				break
			}
			pending = rest
			var m struct{ Text string }
			if json.Unmarshal([]byte(line), &m) == nil && m.Text != "" {
				d.locked(func() { d.take(socket, m.Text) })
			}
		}
	}
}

func (d *daemon) take(socket net.Conn, text string) {
	if d.client != nil && d.client != socket {
		d.write("[superseded by a newer client]")
		d.client.Close()
	}
	d.client = socket
	if strings.HasPrefix(strings.ToLower(strings.Trim(text, " \t\r\n\u00a0\ufeff")), "/clear") {
		d.conversation = nil
		d.write("Session cleared.")
		return
	}
	if d.conversation = append(d.conversation, text); !d.mute {
		d.write("ok")
	}
}

func (d *daemon) write(texts ...string) {
	var lines []byte
	for _, text := range texts {
		quoted, _ := json.Marshal(text)
		lines = fmt.Appendf(lines, "a line that is not JSON\n{\"text\":%s}\n", quoted)
	}
	_, _ = d.client.Write(lines) // it may have left
}

func (d *daemon) say(texts ...string) { d.locked(func() { d.write(texts...) }) }

func (d *daemon) setMute(mute bool) { d.locked(func() { d.mute = mute }) }

func (d *daemon) heard() (all []string) {
	d.locked(func() { all = slices.Clone(d.conversation) })
	return all
}
