package bell

import (
	"crypto/sha256"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"
)

const (
	// poll is how often a process that cannot reach an owner looks for itself.
	poll = 100 * time.Millisecond
	// maxPath is the shortest limit that a system puts on a socket's name.
	maxPath = 103
)

// A socket is a session's [Bell] on one machine. Polling stands in wherever none can be had.
type socket struct {
	path            string
	changed, called signal
	running         sync.WaitGroup

	mu       sync.Mutex
	hosting  bool
	listener net.Listener
	peers    map[net.Conn]bool // the owner's clients, or else the owner
	polling  *time.Timer
	closed   bool
}

// New returns the bell whose socket is at path, if that is short enough.
func New(path string) Bell {
	if len(path) > maxPath {
		sum := sha256.Sum256([]byte(path))
		path = filepath.Join(os.TempDir(), fmt.Sprintf("reins-%x.sock", sum[:10]))
	}
	return &socket{path: path, peers: map[net.Conn]bool{}}
}

func (b *socket) Changed() <-chan struct{} {
	next := b.changed.next()
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.hosting && !b.closed && b.polling == nil && !b.reach() {
		b.polling = time.AfterFunc(poll, func() {
			b.mu.Lock()
			b.polling = nil
			b.mu.Unlock()
			b.changed.fire()
		})
	}
	return next
}

func (b *socket) Called() <-chan struct{} { return b.called.next() }

func (b *socket) Announce() { b.changed.fire() }

func (b *socket) Call() {
	b.called.fire()
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.hosting && !b.closed && b.reach() {
		for owner := range b.peers {
			// An owner that is not reading has calls enough waiting.
			_ = owner.SetWriteDeadline(time.Now().Add(poll))
			_, _ = owner.Write([]byte{0})
		}
	}
}

func (b *socket) Hosting() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.hosting
}

func (b *socket) Attended() bool { return b.Hosting() }

func (b *socket) Host() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.hangUp()
	b.hosting = true
	_ = os.Remove(b.path) // a dead owner's
	listener, err := net.Listen("unix", b.path)
	if err != nil {
		return // the others will poll
	}
	b.listener = listener
	b.running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			b.admit(listener, client)
		}
	})
}

func (b *socket) Leave() {
	b.mu.Lock()
	b.hangUp()
	b.hosting = false
	b.mu.Unlock()
	b.changed.fire()
}

func (b *socket) Close() {
	b.mu.Lock()
	b.closed = true
	if b.polling != nil {
		b.polling.Stop()
	}
	b.mu.Unlock()
	b.Leave()
	b.running.Wait()
}

func (b *socket) hangUp() {
	if b.listener != nil {
		_ = b.listener.Close()
		b.listener = nil
	}
	for peer := range b.peers {
		_ = peer.Close()
	}
	clear(b.peers)
}

// reach connects to the owner if need be, and reports whether there is one.
func (b *socket) reach() bool {
	if len(b.peers) > 0 {
		return true
	}
	owner, err := net.DialTimeout("unix", b.path, poll)
	if err != nil {
		return false
	}
	b.hear(owner, &b.changed)
	return true
}

func (b *socket) admit(listener net.Listener, client net.Conn) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.listener != listener {
		_ = client.Close()
		return
	}
	gone := b.hear(client, &b.called)
	// Each client has a goroutine, so that a stopped one holds up nobody.
	b.running.Go(func() {
		for {
			changed := b.changed.next()
			if _, err := client.Write([]byte{0}); err != nil {
				return
			}
			select {
			case <-changed:
			case <-gone:
				return
			}
		}
	})
}

// hear fires s whenever peer rings, and once more when it is gone.
func (b *socket) hear(peer net.Conn, s *signal) <-chan struct{} {
	b.peers[peer] = true
	gone := make(chan struct{})
	b.running.Go(func() {
		defer close(gone)
		rings := make([]byte, 512)
		for {
			if _, err := peer.Read(rings); err != nil {
				break
			}
			s.fire()
		}
		_ = peer.Close()
		b.mu.Lock()
		delete(b.peers, peer)
		b.mu.Unlock()
		s.fire()
	})
	return gone
}
