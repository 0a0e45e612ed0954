package bell

import (
	"crypto/rand"
	"strings"
	"sync"
	"sync/atomic"
)

// maxMessage is under what PostgreSQL's NOTIFY takes.
const maxMessage = 7900

// A ring is written as its kind and then a session's id or a topic.
const (
	call     = 'c'
	announce = 'a' // by the owner
	vacate   = 'v' // by anyone else, or by an owner as it leaves
	topic    = 't'
)

// An Exchange is one process's end of a channel that carries the rings of every
// session, between machines. Rings that wait to be sent are merged.
type Exchange struct {
	id string
	// waiting is told when there is something for [Exchange.Outgoing].
	waiting func()

	mu     sync.Mutex
	bells  map[string]*extension // by session
	topics map[string]*signal
	unsent map[string]bool
}

// NewExchange returns one that calls waiting when it has rings to send.
func NewExchange(waiting func()) *Exchange {
	return &Exchange{
		id: rand.Text()[:12], waiting: waiting,
		bells: map[string]*extension{}, topics: map[string]*signal{}, unsent: map[string]bool{},
	}
}

// Bell returns that of a session, in place of any earlier one.
func (x *Exchange) Bell(session string) Bell {
	b := &extension{exchange: x, session: session}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.bells[session] = b
	return b
}

// Heard returns a channel that is closed when any process next rings for a topic.
func (x *Exchange) Heard(name string) <-chan struct{} {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.topics[name] == nil {
		x.topics[name] = new(signal)
	}
	return x.topics[name].next()
}

// Ring wakes those who wait for a topic, here and elsewhere. Its name is one word.
func (x *Exchange) Ring(name string) {
	x.Wake(name)
	x.send(topic, name)
}

// Wake is [Exchange.Ring] for this process alone.
func (x *Exchange) Wake(name string) { x.deliver(topic, name) }

// Rouse wakes this process's readers and owners of some sessions.
func (x *Exchange) Rouse(sessions []string) {
	for _, session := range sessions {
		x.deliver(call, session)
		x.deliver(vacate, session)
	}
}

// RouseAll wakes everyone in this process, as rings may have been missed.
func (x *Exchange) RouseAll() {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, b := range x.bells {
		b.hear(call)
		b.hear(vacate)
	}
	for _, s := range x.topics {
		s.fire()
	}
	clear(x.topics)
}

// Pending reports whether any ring waits to be sent.
func (x *Exchange) Pending() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return len(x.unsent) > 0
}

// Outgoing gives send the rings that wait, as messages for [Exchange.Incoming].
// They go on waiting if it fails.
func (x *Exchange) Outgoing(send func(messages []string) error) error {
	x.mu.Lock()
	rings := x.unsent
	x.unsent = map[string]bool{}
	x.mu.Unlock()
	if len(rings) == 0 {
		return nil
	}
	var messages []string
	message := []byte(x.id)
	for ring := range rings {
		if len(message)+len(ring) >= maxMessage {
			messages, message = append(messages, string(message)), message[:len(x.id)]
		}
		message = append(append(message, ' '), ring...)
	}
	err := send(append(messages, string(message)))
	if err != nil {
		x.mu.Lock()
		defer x.mu.Unlock()
		for ring := range rings {
			x.unsent[ring] = true
		}
	}
	return err
}

// Incoming acts on a message, unless it is this process's own.
func (x *Exchange) Incoming(message string) {
	if sender, rings, _ := strings.Cut(message, " "); sender != x.id {
		for ring := range strings.FieldsSeq(rings) {
			x.deliver(ring[0], ring[1:])
		}
	}
}

func (x *Exchange) deliver(kind byte, name string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if b := x.bells[name]; kind != topic && b != nil {
		b.hear(kind)
	} else if s := x.topics[name]; kind == topic && s != nil {
		s.fire()
		delete(x.topics, name)
	}
}

func (x *Exchange) send(kind byte, name string) {
	x.mu.Lock()
	first := len(x.unsent) == 0
	if kind == vacate { // which must be the last word
		delete(x.unsent, string(announce)+name)
	}
	if kind != announce || !x.unsent[string(vacate)+name] {
		x.unsent[string(kind)+name] = true
	}
	x.mu.Unlock()
	if first {
		x.waiting()
	}
}

// An extension is a session's [Bell] on an [Exchange].
type extension struct {
	exchange          *Exchange
	session           string
	changed, called   signal
	hosting, attended atomic.Bool
}

func (b *extension) Changed() <-chan struct{} { return b.changed.next() }
func (b *extension) Called() <-chan struct{}  { return b.called.next() }
func (b *extension) Hosting() bool            { return b.hosting.Load() }
func (b *extension) Attended() bool           { return b.hosting.Load() || b.attended.Load() }
func (b *extension) Host()                    { b.hosting.Store(true) }

func (b *extension) Announce() {
	b.changed.fire()
	if b.hosting.Load() {
		b.exchange.send(announce, b.session)
	} else {
		b.exchange.send(vacate, b.session)
	}
}

func (b *extension) Call() {
	b.called.fire()
	if !b.hosting.Load() {
		b.exchange.send(call, b.session)
	}
}

func (b *extension) Leave() {
	b.hosting.Store(false)
	b.hear(vacate)
}

func (b *extension) Close() {
	b.Leave()
	x := b.exchange
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.bells[b.session] == b {
		delete(x.bells, b.session)
	}
}

func (b *extension) hear(kind byte) {
	if kind == call {
		b.called.fire()
		return
	}
	b.attended.Store(kind == announce)
	b.changed.fire()
}
