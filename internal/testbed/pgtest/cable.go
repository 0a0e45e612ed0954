//go:build postgres

package pgtest

import (
	"net"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
)

const socketName = ".s.PGSQL.5432"

// A Cable leads to a database, and can be pulled.
type Cable struct {
	// URL is that of the database by way of the cable.
	URL string
	// Sent counts the packets that have gone to the database.
	Sent atomic.Int64

	mu sync.Mutex
	// plugged is closed while data flows.
	plugged chan struct{}
}

// NewCable returns one to the database at a URL of this package's.
func NewCable(t testing.TB, database string) *Cable {
	t.Helper()
	u, err := url.Parse(database)
	check(t, err)
	dir, err := os.MkdirTemp("", "pg")
	check(t, err)
	listener, err := net.Listen("unix", filepath.Join(dir, socketName))
	check(t, err)
	query := u.Query()
	server := filepath.Join(query.Get("host"), socketName)
	query.Set("host", dir)
	u.RawQuery = query.Encode()

	c := &Cable{URL: u.String(), plugged: make(chan struct{})}
	c.Plug()
	t.Cleanup(func() {
		c.Plug()
		check(t, listener.Close())
		check(t, os.RemoveAll(dir))
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("unix", server)
			if err != nil {
				_ = near.Close()
				continue
			}
			go c.carry(near, far, &c.Sent)
			go c.carry(far, near, new(atomic.Int64))
		}
	}()
	return c
}

// Pull stops all data, and closes nothing, as a broken network does.
func (c *Cable) Pull() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.plugged = make(chan struct{})
}

// Plug delivers what was held up, however late, and all that follows.
func (c *Cable) Plug() {
	c.mu.Lock()
	defer c.mu.Unlock()
	select {
	case <-c.plugged:
	default:
		close(c.plugged)
	}
}

func (c *Cable) carry(from, to net.Conn, packets *atomic.Int64) {
	defer to.Close()
	for packet := make([]byte, 32<<10); ; packets.Add(1) {
		n, err := from.Read(packet)
		c.mu.Lock()
		plugged := c.plugged
		c.mu.Unlock()
		if <-plugged; err != nil {
			return
		}
		if _, err := to.Write(packet[:n]); err != nil {
			return
		}
	}
}
