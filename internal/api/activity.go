package api

import (
	"context"
	"errors"
	"iter"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/flow"
)

const (
	// lookEvery is how often the store is read for what other processes did.
	lookEvery = 300 * time.Millisecond
	// restFactor keeps the reading of a large store to a small share of the time.
	restFactor = 20
	// leeway is how long a change may take to be committed, by any machine's clock.
	leeway = time.Minute
)

// activity finds the changes to all sessions by comparing lists of those that
// changed lately. Its readers share each list, and nothing is read without a reader.
type activity struct {
	rt *reins.Runtime

	mu      sync.Mutex
	latest  *census
	readers int
	// expire is that of the latest, or of the one being taken. A nudge never waits for a list.
	expire atomic.Pointer[context.CancelFunc]
}

// count notes a reader that comes or goes. The last takes the census with it.
func (a *activity) count(change int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.readers += change; a.readers == 0 {
		a.latest = nil
	}
}

// A census is the sessions that have changed from one time until it is taken.
type census struct {
	from, taken time.Time
	sessions    map[string]reins.SessionInfo
	deleted     map[string]bool
	// stale ends when it is time for the next.
	stale context.Context
}

// nudge has the readers look now.
func (a *activity) nudge() {
	if expire := a.expire.Load(); expire != nil {
		(*expire)()
	}
}

// take returns a census that covers all since a time.
func (a *activity) take(ctx context.Context, since time.Time) (*census, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	from := since.Add(-leeway)
	if a.latest != nil && a.latest.stale.Err() == nil && !a.latest.from.After(from) {
		return a.latest, nil
	}
	began := time.Now()
	stale, expire := context.WithCancel(context.Background())
	a.expire.Store(&expire)
	sessions, err := a.list(ctx, from)
	if err != nil {
		return nil, err
	}
	deleted, err := backstage.Of(a.rt).Store.Deleted(ctx, from)
	if err != nil {
		return nil, err
	}
	c := &census{from: from, taken: began, stale: stale, sessions: sessions, deleted: map[string]bool{}}
	for _, id := range deleted {
		c.deleted[id] = true
		delete(sessions, id)
	}
	time.AfterFunc(max(lookEvery, restFactor*time.Since(began)), expire)
	a.latest = c
	return c, nil
}

// list returns the person's sessions, those of flows, and any other once it has waited.
func (a *activity) list(ctx context.Context, from time.Time) (map[string]reins.SessionInfo, error) {
	sessions := map[string]reins.SessionInfo{}
	for _, q := range []reins.SessionQuery{{ChangedSince: from}, {ChangedSince: from, Group: flow.Group}, {Waiting: true}} {
		infos, err := a.rt.Sessions(ctx, q)
		if err != nil {
			return nil, err
		}
		for _, info := range infos {
			sessions[info.ID] = info
		}
	}
	if a.latest == nil {
		return sessions, nil
	}
	for id, was := range a.latest.sessions {
		if _, listed := sessions[id]; listed || was.State == reins.SessionIdle {
			continue
		}
		var info reins.SessionInfo
		session, err := a.rt.Session(ctx, id)
		if err == nil {
			info, err = session.Info(ctx)
		}
		if err == nil { // it has its answer
			sessions[id] = info
		} else if !errors.Is(err, reins.ErrNotFound) {
			return nil, err
		}
	}
	return sessions, nil
}

func (a *activity) follow(ctx context.Context) iter.Seq2[rest.Activity, error] {
	return func(yield func(rest.Activity, error) bool) {
		a.count(1)
		defer a.count(-1)
		a.nudge()
		for seen, since := (*census)(nil), time.Now(); ; {
			now, err := a.take(ctx, since)
			if err != nil {
				yield(rest.Activity{}, err)
				return
			}
			for _, change := range now.since(seen) {
				if !yield(change, nil) {
					return
				}
			}
			select {
			case <-now.stale.Done():
				seen, since = now, now.taken
			case <-ctx.Done():
				return
			}
		}
	}
}

func (c *census) since(earlier *census) (changes []rest.Activity) {
	if earlier == nil {
		return []rest.Activity{{Type: rest.Watching}}
	}
	for id := range c.deleted {
		if !earlier.deleted[id] {
			changes = append(changes, rest.Activity{Type: rest.SessionDeleted, ID: id})
		}
	}
	for id, info := range c.sessions {
		was := earlier.sessions[id]
		if info.State == reins.SessionRunning { // that its log grows is no news
			was.LastSeq, was.Updated = info.LastSeq, info.Updated
		}
		if !reflect.DeepEqual(was, info) {
			changes = append(changes, rest.Activity{Type: rest.SessionChanged, Session: new(wireSession(info))})
		}
	}
	return changes
}
