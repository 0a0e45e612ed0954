package cluster

import (
	"reflect"
	"sync"
)

// A Member is this process's place in the cluster. It is safe for concurrent use.
type Member struct {
	mu      sync.Mutex
	self    Node
	changed chan struct{}
}

// Self describes this node, but for its load and when it was seen.
func (m *Member) Self() Node {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.self
}

// Changed is closed at the next change of what [Member.Self] returns. Call it first.
func (m *Member) Changed() <-chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.changed
}

func (m *Member) update(change func(*Node)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	before := m.self
	if change(&m.self); !reflect.DeepEqual(before, m.self) {
		close(m.changed)
		m.changed = make(chan struct{})
	}
}
