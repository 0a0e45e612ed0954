package access

import (
	"context"
	"errors"
	"time"

	"github.com/reins/reins/internal/store"
)

// recheckEvery is how long a request can outlast its caller's rights.
const recheckEvery = time.Second

// ErrRevoked is the cause with which a caller's requests end when its rights do.
var ErrRevoked = errors.New("the token has been revoked, or the login has ended")

// A watch looks at one pass for all the requests that are open with it, so that
// ten thousand streams cost what one does, and a short request nothing.
type watch struct {
	valid    context.Context
	revoke   context.CancelFunc
	timer    *time.Timer
	requests int
}

// Escort returns the context for a caller's request, which [From] reads, and which
// ends with [ErrRevoked] once any process has taken the caller's rights away.
func (g *Gate) Escort(ctx context.Context, caller Caller) (_ context.Context, done func()) {
	ctx = context.WithValue(ctx, callerKey{}, caller)
	if caller.pass == (pass{}) {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	w := g.join(caller.pass)
	unhook := context.AfterFunc(w.valid, func() { cancel(ErrRevoked) })
	return ctx, func() {
		unhook()
		g.leave(caller.pass, w)
		cancel(nil)
	}
}

func (g *Gate) join(p pass) *watch {
	g.mu.Lock()
	defer g.mu.Unlock()
	w := g.watches[p]
	if w == nil {
		w = &watch{}
		w.valid, w.revoke = context.WithCancel(context.Background())
		w.timer = time.AfterFunc(recheckEvery, func() { g.recheck(p, w) })
		g.watches[p] = w
	}
	w.requests++
	return w
}

func (g *Gate) leave(p pass, w *watch) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if w.requests--; w.requests == 0 {
		w.timer.Stop()
		w.revoke()
		delete(g.watches, p)
	}
}

// recheck leaves the requests be while the store is out of reach, as they then get nothing from it.
func (g *Gate) recheck(p pass, w *watch) {
	var err error
	if p.cookie != "" {
		_, err = g.store.Login(w.valid, p.cookie)
	} else {
		_, err = g.store.Token(w.valid, p.token)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if errors.Is(err, store.ErrNotFound) {
		w.revoke()
	} else if w.requests > 0 {
		w.timer.Reset(recheckEvery)
	}
}
