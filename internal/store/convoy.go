package store

import (
	"context"
	"sync"
)

// writeGroup is [Store.write] for a Writer. However many of those wait, a command
// such as an answer does not queue behind them.
func (s *Store) writeGroup(ctx context.Context, fill func(*batch)) error {
	if !s.Shared() {
		return s.convoy.join(fill, func(fill func(*batch)) error { return s.write(ctx, fill) })
	}
	s.pg.groups <- struct{}{}
	defer func() { <-s.pg.groups }()
	return s.write(ctx, fill)
}

// A convoy commits as one transaction the groups of all the Writers that wait, since
// SQLite takes only one at a time. The first of them does the work, and waits for nobody.
type convoy struct {
	mu      sync.Mutex
	waiting []*passenger
	moving  bool
}

type passenger struct {
	fill func(*batch)
	err  error
	// leads gets true if it is this one's turn to do the work, and false once that is done.
	leads chan bool
}

func (c *convoy) join(fill func(*batch), write func(func(*batch)) error) error {
	p := &passenger{fill: fill, leads: make(chan bool, 1)}
	c.mu.Lock()
	if c.waiting = append(c.waiting, p); c.moving {
		c.mu.Unlock()
		if !<-p.leads {
			return p.err
		}
		c.mu.Lock()
	}
	aboard := c.waiting
	c.waiting, c.moving = nil, true
	c.mu.Unlock()

	carry(aboard, write)
	for _, other := range aboard[1:] {
		other.leads <- false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.moving = len(c.waiting) > 0; c.moving {
		c.waiting[0].leads <- true
	}
	return p.err
}

// carry commits the passengers' groups. If one may have spoilt it for all, each goes alone.
func carry(aboard []*passenger, write func(func(*batch)) error) {
	begun := false
	err := write(func(tx *batch) {
		begun = true
		for _, p := range aboard {
			if tx.err == nil {
				p.fill(tx)
			}
		}
	})
	for _, p := range aboard {
		if p.err = err; err != nil && begun && len(aboard) > 1 {
			p.err = write(p.fill)
		}
	}
}
