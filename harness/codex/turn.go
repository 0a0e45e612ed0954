package codex

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// A turn is one of ours on the main thread: a prompt, a review or a compaction.
type turn struct {
	sink driver.Sink
	// ctx ends with the turn, and withdraws its questions.
	ctx context.Context
	// id is set by the reader before it calls start.
	id      string
	started chan struct{}
	start   func()
	// settled is closed once the turn has an item, its prompt first, or has ended.
	settled chan struct{}
	settle  func()
	// branched signals that Codex began a turn for t: its own, or a subagent's.
	branched chan struct{}
	ended    chan error
	ending   sync.Once
	// kept is set once the thread holds the prompt.
	kept atomic.Bool

	// The reader alone uses these.
	transcript transcript
	usage      event.Usage
	working    map[string]bool // by thread
	blocked    error           // why a hook kept the prompt from the model
	reopens    time.Time       // when the limit that it last heard of resets, if that is used up
}

func newTurn(ctx context.Context, sink driver.Sink) *turn {
	t := &turn{
		sink:     sink,
		ctx:      ctx,
		started:  make(chan struct{}),
		settled:  make(chan struct{}),
		branched: make(chan struct{}, 1),
		ended:    make(chan error, 1),
		working:  map[string]bool{},
	}
	t.start = sync.OnceFunc(func() { close(t.started) })
	t.settle = sync.OnceFunc(func() { close(t.settled) })
	return t
}

// end reports the outcome, unless there is one already.
func (t *turn) end(err error) {
	t.ending.Do(func() { t.ended <- err })
	t.settle()
}

func (t *turn) spend(u event.Usage) {
	t.usage = t.usage.Add(u)
	t.sink.Emit(event.UsageUpdated(t.usage))
}

func (t *turn) receive(method string, n *notification, main bool) {
	if method == "turn/started" {
		select {
		case t.branched <- struct{}{}:
		default:
		}
	}
	if method == "item/completed" {
		keepImage(t.sink, n.Item)
	}
	if main {
		t.lead(method, n)
	} else {
		t.emit(toolEvents(method, n))
	}
	t.follow(method, n)
}

// lead deals with a notification on the main thread.
func (t *turn) lead(method string, n *notification) {
	t.start()
	t.emit(t.transcript.events(method, n))
	switch method {
	case "item/started":
		if n.Item.Type != "userMessage" {
			t.settle()
		}
	case "item/completed":
		t.kept.Store(true)
		t.settle()
	case "hook/completed":
		if !t.kept.Load() { // or else it was a steering message
			t.blocked = cmp.Or(t.blocked, n.Hook.refusal())
		}
	case "model/rerouted":
		t.sink.Model(n.ToModel)
	case "error":
		if n.WillRetry {
			t.sink.Retrying(n.Error.classify(), n.Error.wait())
		}
	case "turn/completed":
		if err := cmp.Or(t.blocked, t.failure(n)); err != nil {
			t.end(err)
		}
	}
}

// follow ends the turn when no thread works on it. Codex does not wait for
// subagents, but their calls can be authorized only while the run lasts.
func (t *turn) follow(method string, n *notification) {
	switch method {
	case "turn/started":
		t.working[n.Thread] = true
	case "item/completed":
		for _, thread := range n.Item.spawned() {
			if _, seen := t.working[thread]; !seen {
				t.working[thread] = true
			}
		}
	case "turn/completed":
		t.working[n.Thread] = false
		if !slices.Contains(slices.Collect(maps.Values(t.working)), true) {
			t.end(nil)
		}
	}
}

func (t *turn) emit(events []event.Data) {
	for _, e := range events {
		t.sink.Emit(e)
	}
}

func (t *turn) failure(n *notification) error {
	switch {
	case n.Turn.Error != nil:
		failure := n.Turn.Error.classify()
		if string(n.Turn.Error.Info) == `"usageLimitExceeded"` {
			failure.Resets = t.reopens
		}
		return failure
	case n.Turn.Status != "completed":
		return errors.New("ended the turn as " + n.Turn.Status)
	}
	return nil
}
