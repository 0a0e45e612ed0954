package opencode

import (
	"context"
	"errors"
	"sync"

	"github.com/reins/reins/driver"
)

// A pool is the servers of one runtime. Each lives while a session holds it.
type pool struct {
	mu      sync.Mutex
	holders map[*server]int
}

func (d *opencode) pool(scope *driver.Scope) *pool {
	held, known := d.pools.LoadOrStore(scope, &pool{holders: map[*server]int{}})
	p := held.(*pool)
	if !known {
		scope.Defer(func(ctx context.Context) error {
			d.pools.Delete(scope)
			return p.close(ctx)
		})
	}
	return p
}

// hold returns a server that suits, which may still be starting. If none does,
// start makes one.
func (p *pool) hold(suits func(*server) bool, start func() *server) *server {
	p.mu.Lock()
	defer p.mu.Unlock()
	for s := range p.holders {
		if s.usable() && suits(s) {
			p.holders[s]++
			return s
		}
	}
	s := start()
	p.holders[s] = 1
	return s
}

// release stops the server after its last holder, and reports whether it did.
func (p *pool) release(ctx context.Context, s *server) (stopped bool, err error) {
	p.mu.Lock()
	p.holders[s]--
	if stopped = p.holders[s] <= 0; stopped {
		delete(p.holders, s)
	}
	p.mu.Unlock()
	if stopped {
		err = s.scope.Close(ctx)
	}
	return stopped, err
}

func (p *pool) close(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	var errs []error
	for s := range p.holders {
		errs = append(errs, s.scope.Close(ctx))
	}
	return errors.Join(errs...)
}
