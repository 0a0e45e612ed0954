//go:build linux

package endurance

import (
	"slices"
	"sync"

	"github.com/reins/reins/event"
)

// Marks are the types of events, the steps that loadagent traces, and these.
const (
	submitted = "submitted"
	ended     = "ended"
	// over is when the reader has been told all that it will be.
	over = "over"
)

// A turn is a prompt, and what its reader has been shown of it.
type turn struct {
	prompt string
	// timeout is in seconds.
	timeout float64
	// allowance is how many bytes a reader of the server takes from each connection.
	allowance func() int64
	// kill is kill -9 for the Reins that was given the prompt.
	kill func()
	// hangUp closes the stdout of a `reins run`.
	hangUp func()
	// accepted is the id that a server has answered with, and complaint what Reins
	// has said of a failure. Read them once the turn is over.
	accepted  string
	complaint error

	mu    sync.Mutex
	shown []string
	marks map[string]chan struct{}
	// request is the id of the last one, and ending the run's last event.
	request string
	ending  event.Data
}

func newTurn(prompt string) *turn {
	return &turn{prompt: prompt, allowance: unlimited, marks: map[string]chan struct{}{}}
}

// at returns a channel that is closed once the turn has come to a mark.
func (t *turn) at(mark string) chan struct{} {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.marks[mark] == nil {
		t.marks[mark] = make(chan struct{})
	}
	return t.marks[mark]
}

func (t *turn) past(mark string) bool { return isClosed(t.at(mark)) }

func (t *turn) reach(mark string) {
	reached := t.at(mark)
	t.mu.Lock()
	defer t.mu.Unlock()
	if !isClosed(reached) {
		close(reached)
	}
}

func isClosed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (t *turn) show(line string) {
	var e event.Event
	err := e.UnmarshalJSON([]byte(line))
	ends := err == nil && e.Ends() && e.Parent == event.Parent{}
	t.mu.Lock()
	t.shown = append(t.shown, line) // the audit finds one that is no event
	if opened, ok := e.Data.(event.RequestOpened); ok {
		t.request = opened.ID
	} else if ends {
		t.ending = e.Data
	}
	t.mu.Unlock()
	if ends {
		t.reach(ended)
	} else if err == nil {
		t.reach(e.Type())
	}
}

func (t *turn) seen() (shown []string, request string, ending event.Data) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.shown), t.request, t.ending
}
