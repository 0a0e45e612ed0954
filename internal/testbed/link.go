package testbed

import (
	"bytes"
	"net"
	"sync"
	"testing"
)

// A Link is a TCP relay on loopback that a test can break.
type Link struct {
	// Addr is where it listens.
	Addr string

	mu     sync.Mutex
	target string
	down   Fault
	// trap, if set, is text at which the link fails once.
	trap  *trap
	pairs map[*pair]bool
}

// A Fault is a way for a link to be down.
type Fault string

// The faults.
const (
	Reset     Fault = "reset"      // each connection is closed
	BlackHole Fault = "black hole" // each stays open, and carries nothing ever again
)

type trap struct {
	text   []byte
	sprung chan struct{}
	// then is how the link is from there on.
	then Fault
}

// A pair is a client's connection and the one made for it, if any was.
type pair struct {
	near, far net.Conn
	// dead drops all that comes, and deaf has the next reply close the pair.
	dead, deaf bool
}

// NewLink returns a link to an address on loopback. It is closed after the test.
func NewLink(t testing.TB, target string) *Link {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	l := &Link{Addr: listener.Addr().String(), target: target, pairs: map[*pair]bool{}}
	var relaying sync.WaitGroup
	relaying.Go(func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			if p := l.admit(near); p != nil {
				relaying.Go(func() { l.pump(p, p.near, p.far) })
				relaying.Go(func() { l.pump(p, p.far, p.near) })
			}
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		l.Cut(Reset)
		relaying.Wait()
	})
	return l
}

// Point leads new connections to another address.
func (l *Link) Point(target string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.target = target
}

// Cut takes the link down until [Link.Mend].
func (l *Link) Cut(f Fault) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.down = f
	for p := range l.pairs {
		if p.dead = true; f == Reset {
			p.close()
		}
	}
}

// Mend lets new connections through.
func (l *Link) Mend() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.down = ""
}

// LoseReply lets the next request that holds text arrive, and closes its connection
// in place of the reply. The channel is closed once that request has been seen.
func (l *Link) LoseReply(text string) <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.trap = &trap{[]byte(text), make(chan struct{}), ""}
	return l.trap.sprung
}

// CutAfter is [Link.LoseReply], after which no connection is made until [Link.Mend].
func (l *Link) CutAfter(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.trap = &trap{[]byte(text), make(chan struct{}), Reset}
}

func (l *Link) admit(near net.Conn) *pair {
	l.mu.Lock()
	defer l.mu.Unlock()
	p := &pair{near: near, dead: l.down == BlackHole}
	if l.down == "" {
		p.far, _ = net.Dial("tcp", l.target) // a server that is off closes the pair
	}
	if p.far == nil && !p.dead {
		p.close()
		return nil
	}
	l.pairs[p] = true
	return p
}

func (p *pair) close() {
	for _, conn := range []net.Conn{p.near, p.far} {
		if conn != nil {
			_ = conn.Close()
		}
	}
}

func (l *Link) pump(p *pair, from, to net.Conn) {
	if from == nil {
		return
	}
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		if l.passes(p, buffer[:n], from == p.near) {
			_, _ = to.Write(buffer[:n]) // the other pump sees the failure
		}
		if err != nil {
			break
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if !p.dead { // a black hole does not pass a hang-up on either
		p.close()
		delete(l.pairs, p)
	}
}

func (l *Link) passes(p *pair, data []byte, request bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case p.dead:
		return false
	case request && l.trap != nil && bytes.Contains(data, l.trap.text):
		close(l.trap.sprung)
		p.deaf, l.down, l.trap = true, l.trap.then, nil
	case !request && p.deaf:
		p.close()
		return false
	}
	return true
}
