package api

import (
	"context"
	"sync"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/api/rest"
)

const (
	tetherPath = sessionPath + "/tethers/{key}"
	// lateness is how long after its tether was cut a prompt might still arrive.
	lateness = 2 * bodyTimeout
)

// tethers cancel the runs whose callers have gone. An open stream would not show
// that, as a link can fail in silence. They need no store: a run ends with the
// process that submitted it.
type tethers struct {
	mu        sync.Mutex
	bySession map[string]map[string]*tether // and then by idempotency key
}

type tether struct {
	// run is nil once it is cut.
	run    *reins.Run
	length time.Duration
	timer  *time.Timer
}

// A TetherRef is the input of a route about a tether.
type TetherRef struct {
	SessionRef
	Key string `path:"key" maxLength:"200" doc:"The Idempotency-Key of the prompt."`
}

func (s *Server) tetherRoutes(g group) {
	act(g, route{id: "renewTether", pattern: "PUT " + tetherPath, summary: "Give a tethered run its time again"},
		toSession(s, func(_ context.Context, session *reins.Session, in *TetherRef) error {
			return s.tethers.renew(session.ID(), in.Key)
		}))
	act(g, route{id: "cutTether", pattern: "DELETE " + tetherPath, summary: "Cancel a tethered run, even if its prompt has yet to arrive"},
		toSession(s, func(ctx context.Context, session *reins.Session, in *TetherRef) error {
			return cancelAll(ctx, s.tethers.cut(session.ID(), in.Key))
		}))
}

// submit queues a prompt on a tether of that length, or with none if it is zero.
func (ts *tethers) submit(ctx context.Context, session *reins.Session, p reins.Prompt, length time.Duration) (*reins.Run, error) {
	switch {
	case length == 0:
		return session.Submit(ctx, p)
	case p.Key == "":
		return nil, rest.Problemf(rest.Invalid, "a tether goes by the prompt's Idempotency-Key; send one")
	case ts.isCut(session.ID(), p.Key):
		return nil, rest.Problemf(rest.Conflict, "the tether %q has been cut, or has run out; use a new key", p.Key)
	}
	ctx = context.WithoutCancel(ctx) // a caller who hangs up now must not leave a run that is not tied
	run, err := session.Submit(ctx, p)
	if err != nil {
		return nil, err
	}
	return run, cancelAll(ctx, ts.tie(session.ID(), p.Key, run, length))
}

func cancelAll(ctx context.Context, runs []*reins.Run) error {
	for _, run := range runs {
		if err := run.Cancel(context.WithoutCancel(ctx)); err != nil {
			return err
		}
	}
	return nil
}

func (ts *tethers) isCut(session, key string) bool {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	t := ts.bySession[session][key]
	return t != nil && t.run == nil
}

// tie returns the runs to cancel: those of the session's older tethers, whose
// caller has come back without them, or else this one, if it was cut meanwhile.
func (ts *tethers) tie(session, key string, run *reins.Run, length time.Duration) (loose []*reins.Run) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if t := ts.bySession[session][key]; t != nil && t.run == nil {
		return []*reins.Run{run}
	}
	for other, t := range ts.bySession[session] {
		if other != key && t.run != nil {
			loose = append(loose, t.run)
			ts.put(session, other, nil, lateness)
		}
	}
	ts.put(session, key, run, length)
	return loose
}

func (ts *tethers) renew(session, key string) error {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	t := ts.bySession[session][key]
	if t == nil || t.run == nil {
		return rest.Problemf(rest.NotFound, "the session has no tether %q; its run has ended, or been cancelled", key)
	}
	ts.put(session, key, t.run, t.length)
	return nil
}

// cut returns the run to cancel, if there is one yet.
func (ts *tethers) cut(session, key string) (loose []*reins.Run) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if t := ts.bySession[session][key]; t != nil && t.run != nil {
		loose = append(loose, t.run)
	}
	ts.put(session, key, nil, lateness)
	return loose
}

// put replaces a tether. It needs mu.
func (ts *tethers) put(session, key string, run *reins.Run, length time.Duration) {
	if ts.bySession == nil {
		ts.bySession = map[string]map[string]*tether{}
	}
	if ts.bySession[session] == nil {
		ts.bySession[session] = map[string]*tether{}
	}
	if old := ts.bySession[session][key]; old != nil {
		old.timer.Stop()
	}
	t := &tether{run: run, length: length}
	t.timer = time.AfterFunc(length, func() {
		if ts.lapse(session, key, t) {
			_ = run.Cancel(context.Background()) // its session may be deleted, or the runtime closed
		}
	})
	ts.bySession[session][key] = t
}

// lapse reports whether t still held a run, which is now to be cancelled.
func (ts *tethers) lapse(session, key string, t *tether) bool {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	switch own := ts.bySession[session]; {
	case own[key] != t:
		return false
	case t.run != nil:
		ts.put(session, key, nil, lateness)
	case len(own) == 1:
		delete(ts.bySession, session)
	default:
		delete(own, key)
	}
	return t.run != nil
}
