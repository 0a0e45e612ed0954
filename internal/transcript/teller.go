package transcript

import (
	"cmp"
	"slices"
	"time"

	"github.com/reins/reins/event"
)

// A Teller emits a history, and holds each call until it has its result. Those
// that it holds at the end stay untold, since the harness may be at work on them.
type Teller struct {
	To func(event.Event)
	// Time and Model are those of what is told next.
	Time  time.Time
	Model string

	open []event.Tool
}

// Prompt tells what the user said, after which no call gets its result.
func (t *Teller) Prompt(id, text string) {
	t.GiveUp()
	t.To(event.Event{Time: t.Time, Data: event.MessageUser{ID: id, Text: text}})
}

// Tell emits what the model said or did.
func (t *Teller) Tell(data event.Data) {
	t.To(event.Event{Time: t.Time, Source: event.Source{Model: t.Model}, Data: data})
}

// Finish tells a call that has ended.
func (t *Teller) Finish(call event.Tool, failed bool) {
	if failed || call.ExitCode != nil && *call.ExitCode != 0 {
		call.Diff = ""
		t.Tell(event.ToolFailed(call))
	} else {
		t.Tell(event.ToolCompleted(call))
	}
}

// Hold keeps a call for [Teller.Take].
func (t *Teller) Hold(call event.Tool) { t.open = append(t.open, call) }

// Take returns a call that is held, and lets go of it.
func (t *Teller) Take(id string) (event.Tool, bool) {
	at := slices.IndexFunc(t.open, func(call event.Tool) bool { return call.ID == id })
	if at < 0 {
		return event.Tool{ID: id, Kind: event.Other}, false
	}
	call := t.open[at]
	t.open = slices.Delete(t.open, at, at+1)
	return call, true
}

// GiveUp tells the calls that are held as failed.
func (t *Teller) GiveUp() {
	for _, call := range t.open {
		call.Output = cmp.Or(call.Output, "The session has no result for this call.")
		t.Finish(call, true)
	}
	t.open = nil
}
