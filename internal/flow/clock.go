package flow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/flow/spec"
)

// clocks are the timeouts that are under way. Each stands still while a step
// within its path waits for a person.
type clocks struct {
	mu      sync.Mutex
	all     []*clock
	waiting []string
}

type clock struct {
	path  string
	timer *time.Timer
	// left is the time that remained at since, which is zero while it stands still.
	left  time.Duration
	since time.Time
}

func (cs *clocks) start(path string, limit time.Duration, ring func()) (stop func()) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c := &clock{path, time.AfterFunc(limit, ring), limit, time.Now()}
	c.heed(cs.waiting)
	cs.all = append(cs.all, c)
	return func() {
		cs.mu.Lock()
		defer cs.mu.Unlock()
		c.timer.Stop()
		cs.all = slices.DeleteFunc(cs.all, func(other *clock) bool { return other == c })
	}
}

// pause takes the paths of all the steps that now wait for a person.
func (cs *clocks) pause(waiting []string) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.waiting = waiting
	for _, c := range cs.all {
		c.heed(waiting)
	}
}

func (c *clock) heed(waiting []string) {
	switch still := slices.ContainsFunc(waiting, func(path string) bool { return within(path, c.path) }); {
	case still && !c.since.IsZero():
		c.timer.Stop()
		c.left, c.since = c.left-time.Since(c.since), time.Time{}
	case !still && c.since.IsZero():
		c.timer.Reset(c.left)
		c.since = time.Now()
	}
}

type work func(context.Context) (outcome, error)

// timed makes a failure of work that its limit stops.
func (r *runner) timed(ctx context.Context, path string, limit time.Duration, do work) (outcome, error) {
	return limitTime(ctx, limit, do, func(ring func()) func() { return r.clocks.start(path, limit, ring) })
}

// timedAction is timed, but an approval's own limit is on the very wait for a person.
func (r *runner) timedAction(ctx context.Context, f frame, s *spec.Step, do work) (outcome, error) {
	if s.Kind != spec.Approval {
		return r.timed(ctx, f.Path, s.Timeout, do)
	}
	return limitTime(ctx, s.Timeout, do, func(ring func()) func() {
		timer := time.AfterFunc(s.Timeout, ring)
		return func() { timer.Stop() }
	})
}

func limitTime(ctx context.Context, limit time.Duration, do work, start func(ring func()) (stop func())) (outcome, error) {
	if limit == 0 {
		return do(ctx)
	}
	late := fmt.Errorf("it did not finish within its timeout of %v", limit)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer start(func() { cancel(late) })()
	o, err := do(ctx)
	if err == nil || !errors.Is(context.Cause(ctx), late) {
		return o, err
	}
	o.fail(event.CodeTimeout, late.Error())
	o.At = ""
	return o, nil
}
