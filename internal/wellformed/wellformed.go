// Package wellformed checks events against the guarantees of the log.
package wellformed

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reins/reins/event"
)

// Run holds the events of a run that has ended against what every reader
// of a log may rely on.
func Run(events []event.Event) error {
	if len(events) == 0 {
		return errors.New("no events")
	}
	f := form{open: map[string]*strings.Builder{}, closed: map[string]bool{}}
	for i, e := range events {
		var err error
		switch _, starts := e.Data.(event.RunStarted); {
		case starts != (i == 0):
			err = errors.New("run.started must come first, and only there")
		case e.Ends() != (i == len(events)-1):
			err = errors.New("an ending must come last, and only there")
		case e.Run != events[0].Run:
			err = errors.New("it belongs to another run")
		case i > 0 && e.Seq <= events[i-1].Seq:
			err = errors.New("it is out of order")
		default:
			err = f.next(e)
		}
		if err != nil {
			return fmt.Errorf("event %d, %s: %w", e.Seq, e.Type(), err)
		}
	}
	if len(f.open) > 0 {
		return fmt.Errorf("never closed: %s", strings.Join(slices.Sorted(maps.Keys(f.open)), ", "))
	}
	return nil
}

// A form follows the messages, tool calls, requests and subagents of a run.
type form struct {
	// open has the text so far of each that is open.
	open   map[string]*strings.Builder
	closed map[string]bool
}

func (f form) next(e event.Event) error {
	switch d := e.Data.(type) {
	case event.MessageDelta:
		if f.open["message "+d.ID] == nil {
			if err := f.begin("message " + d.ID); err != nil {
				return err
			}
		}
		f.open["message "+d.ID].WriteString(d.Text)
	case event.MessageCompleted:
		if text := f.open["message "+d.ID]; text != nil && e.Blob == "" && text.String() != d.Text {
			return fmt.Errorf("its deltas add up to %q, not %q", text, d.Text)
		}
		return f.end("message " + d.ID)
	case event.ToolStarted:
		return f.begin("tool " + d.ID)
	case event.ToolDelta:
		return f.within("tool " + d.ID)
	case event.ToolCompleted:
		return f.end("tool " + d.ID)
	case event.ToolFailed:
		return f.end("tool " + d.ID)
	case event.RequestOpened:
		return f.begin("request " + d.ID)
	case event.RequestResolved:
		return f.end("request " + d.ID)
	case event.AgentStarted:
		return f.begin("subagent " + d.Run)
	case event.AgentFinished:
		return f.end("subagent " + d.Run)
	case event.UsageUpdated:
		for _, tokens := range []*int64{d.Input, d.CacheRead, d.CacheWrite, d.Output, d.Reasoning} {
			if tokens != nil && *tokens < 0 {
				return errors.New("it counts less than nothing")
			}
		}
	case event.RunFailed:
		if d.Code == "" || d.Message == "" {
			return errors.New("it lacks a code or a message")
		}
	}
	return nil
}

func (f form) begin(name string) error {
	if f.open[name] != nil || f.closed[name] {
		return fmt.Errorf("%s opens twice", name)
	}
	f.open[name] = new(strings.Builder)
	return nil
}

func (f form) within(name string) error {
	if f.open[name] == nil {
		return fmt.Errorf("%s is not open", name)
	}
	return nil
}

func (f form) end(name string) error {
	err := f.within(name)
	delete(f.open, name)
	f.closed[name] = true
	return err
}
