package reins

import (
	"context"
	"errors"
	"iter"
	"sync"

	"github.com/reins/reins/event"
)

// Tree is [Run.Events] with the events of the run's subagents among them, each
// between its agent.started and agent.finished. Those have a Parent, and the Seq
// of their own session. A subagent's request comes once, as this run's.
func (r *Run) Tree(ctx context.Context) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		var reading sync.WaitGroup
		defer reading.Wait()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()

		t := treeReader{found: make(chan found), stopped: make(chan struct{})}
		defer close(t.stopped)
		reading.Go(func() {
			defer close(t.found)
			t.read(ctx, r, true)
		})
		for f := range t.found {
			if !yield(f.event, f.err) || f.err != nil {
				return
			}
		}
	}
}

type found struct {
	event event.Event
	err   error
}

type treeReader struct {
	found   chan found
	stopped chan struct{}
}

func (t treeReader) send(e event.Event, err error) {
	select {
	case t.found <- found{e, err}:
	case <-t.stopped:
	}
}

// read returns once it has sent all of a run's tree, or an error.
func (t treeReader) read(ctx context.Context, r *Run, top bool) {
	children := map[string]*sync.WaitGroup{} // by run
	defer func() {
		for _, c := range children {
			c.Wait()
		}
	}()
	for e, err := range r.Events(ctx) {
		switch d := e.Data.(type) {
		case event.RequestOpened, event.RequestResolved:
			if !top {
				continue
			}
		case event.AgentFinished:
			children[d.Run].Wait()
		}
		if t.send(e, err); ctx.Err() != nil && err == nil {
			t.send(event.Event{}, ctx.Err())
			return
		}
		if d, ok := e.Data.(event.AgentStarted); ok {
			children[d.Run] = new(sync.WaitGroup)
			children[d.Run].Go(func() { t.readChild(ctx, r.session.rt, d) })
		}
	}
}

func (t treeReader) readChild(ctx context.Context, rt *Runtime, started event.AgentStarted) {
	switch s, err := rt.Session(ctx, started.Session); {
	case err == nil:
		t.read(ctx, s.Run(started.Run), false)
	case !errors.Is(err, ErrNotFound): // a deleted one has no events
		t.send(event.Event{}, err)
	}
}
