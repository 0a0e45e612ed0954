package cluster

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/reins/reins/driver"
)

// A Probe finds the state of a harness.
type Probe func(ctx context.Context, harness string) driver.State

// firstLook is how long a node waits for its harnesses before it joins. A slower one is offered later.
const firstLook = 10 * time.Second

// shelfLife is how long a harness's state is believed. To find that one is still
// missing starts no program.
func shelfLife(state driver.State) time.Duration {
	switch state {
	case driver.NotInstalled:
		return 5 * time.Second
	case driver.Ready:
		return 10 * time.Minute
	}
	return time.Minute
}

// scout keeps the node's list of ready harnesses, and returns once it has a first one.
func (m *Member) scout(ctx context.Context, harnesses []string, probe Probe) {
	looked := make(chan struct{}, len(harnesses))
	var again sync.Mutex // after the first look, one program at a time
	for _, name := range harnesses {
		look := func() driver.State {
			state := probe(m.joined, name)
			if m.joined.Err() == nil {
				m.Note(name, state)
			}
			return state
		}
		m.running.Go(func() {
			state := look()
			for looked <- struct{}{}; ; {
				select {
				case <-time.After(shelfLife(state)):
				case <-m.joined.Done():
					return
				}
				again.Lock()
				state = look()
				again.Unlock()
			}
		})
	}
	ctx, cancel := context.WithTimeout(ctx, firstLook)
	defer cancel()
	for range harnesses {
		select {
		case <-looked:
		case <-ctx.Done():
		}
	}
}

// Note takes the state of a harness from whoever has just found it.
func (m *Member) Note(harness string, state driver.State) {
	m.update(func(n *Node) {
		switch at, listed := slices.BinarySearch(n.Harnesses, harness); {
		case state == driver.Ready && !listed:
			n.Harnesses = slices.Insert(slices.Clone(n.Harnesses), at, harness)
		case state != driver.Ready && listed:
			n.Harnesses = slices.Delete(slices.Clone(n.Harnesses), at, at+1)
		}
	})
}
