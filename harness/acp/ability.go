package acp

import (
	"context"
	"sync/atomic"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// Each ability adds one optional interface to a conn. Only some agents have
// them, so a profile's extend embeds those that its agent has.

// instructs hands the instructions to the profile's launch.
type instructs struct{ c *conn }

func (a instructs) Instruct(text string) { a.c.instructions = text }

// forks has session/fork, which ACP has as a draft.
type forks struct{ c *conn }

func (a forks) Fork(ctx context.Context, nativeID string) error {
	return a.c.open(ctx, func() error { return a.c.setUp(ctx, "session/fork", nativeID) })
}

// compacts has a slash command for it.
type compacts struct {
	c       *conn
	command string
}

func (a compacts) Compact(ctx context.Context, sink driver.Sink) error {
	quiet := &compaction{Sink: sink}
	err := a.c.converse(ctx, quiet, []block{textBlock(a.command)})
	if err == nil && !quiet.reported.Load() {
		sink.Emit(event.ContextCompacted{})
	}
	return err
}

// A compaction's sink leaves out what the agent says of it, which is no answer.
type compaction struct {
	driver.Sink
	reported atomic.Bool
}

func (s *compaction) Emit(data event.Data) {
	switch data.(type) {
	case event.MessageDelta, event.ThoughtDelta:
		return
	case event.ContextCompacted:
		s.reported.Store(true)
	}
	s.Sink.Emit(data)
}
