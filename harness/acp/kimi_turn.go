package acp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/kimi"
)

// A kimiConn waits for what Kimi Code reports only after its reply to a prompt.
type kimiConn struct {
	*conn
	instructs
	lists
	replays
}

const (
	// kimiPoll is how often the journal is read during a turn, and kimiSettle
	// how long it may lag behind the reply.
	kimiPoll, kimiSettle = 250 * time.Millisecond, 10 * time.Second
)

// Fork opens the copy anew, since session/fork gives it no MCP servers.
func (k kimiConn) Fork(ctx context.Context, nativeID string) error {
	return k.open(ctx, func() error {
		if err := k.setUp(ctx, "session/fork", nativeID); err != nil {
			return err
		}
		if err := k.call(ctx, "session/close", object{"sessionId": k.sessionID}, nil); err != nil {
			return err
		}
		return k.openSession(ctx, k.sessionID)
	})
}

func (k kimiConn) Prompt(ctx context.Context, t *driver.Turn) error {
	turn := *t
	if name, _, _ := strings.Cut(strings.TrimSpace(t.Text), " "); t.Command {
		if name == "/compact" {
			return k.compact(ctx, t.Sink, t.Text)
		}
		if slices.Contains([]string{"/help", "/mcp", "/status", "/tasks", "/usage"}, name) {
			return k.conn.Prompt(ctx, t)
		}
		if !strings.HasPrefix(name, "/skill:") {
			turn.Text = " " + t.Text // or it would refuse it as unknown
		}
	}

	sink, journal := newKimiSink(t.Sink), k.journal()
	turn.Sink = sink
	replied := make(chan error, 1)
	go func() { replied <- k.conn.Prompt(ctx, &turn) }()
	for {
		select {
		case <-time.After(kimiPoll):
			journal.Read(sink)
		case err := <-replied:
			if err != nil {
				journal.Read(sink)
				return err
			}
			return k.settle(ctx, journal, sink)
		}
	}
}

func (k kimiConn) journal() *kimi.Journal {
	return kimi.Follow(kimi.SessionDir(k.cfg.Harness, k.sessionID))
}

// settle finds how a turn ended, since a failed one is reported as done too.
func (k kimiConn) settle(run context.Context, journal *kimi.Journal, sink *kimiSink) error {
	ctx, cancel := context.WithTimeout(run, kimiSettle)
	defer cancel()
	for journal.Read(sink); !journal.Ended && ctx.Err() == nil; journal.Read(sink) {
		time.Sleep(10 * time.Millisecond)
	}
	select {
	case <-sink.measured:
	case <-k.rpc.Done():
	case <-ctx.Done():
	}
	if err := run.Err(); err != nil {
		return err
	}
	if journal.Err == nil && !sink.spoke.Load() {
		return &driver.Error{
			Err: errors.New("ended the turn with no answer: a hook stopped it, or it was busy with a background task"),
			Fix: "Try again, or check its hooks.",
		}
	}
	return journal.Err
}

func (k kimiConn) Compact(ctx context.Context, sink driver.Sink) error {
	return k.compact(ctx, sink, "/compact")
}

// compact waits for the end of what the command only starts.
func (k kimiConn) compact(ctx context.Context, to driver.Sink, command string) error {
	sink, journal := newKimiSink(&compaction{Sink: to}), k.journal()
	defer journal.Read(sink)
	if err := k.converse(ctx, sink, []block{textBlock(command)}); err != nil {
		return err
	}
	select {
	case err := <-sink.compacted:
		return err
	case <-k.rpc.Done():
		return k.rpc.Err()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// A kimiSink signals what a kimiConn waits for.
type kimiSink struct {
	driver.Sink
	spoke     atomic.Bool
	measured  chan struct{}
	compacted chan error
}

func newKimiSink(sink driver.Sink) *kimiSink {
	return &kimiSink{Sink: sink, measured: make(chan struct{}, 1), compacted: make(chan error, 1)}
}

func (s *kimiSink) Emit(data event.Data) {
	s.Sink.Emit(data)
	switch data := data.(type) {
	case event.MessageDelta, event.ToolStarted:
		s.spoke.Store(true)
	case event.ContextUpdated:
		signal(s.measured, struct{}{})
	case event.ContextCompacted:
		signal(s.compacted, nil)
	case event.Notice:
		if data.Topic == kimiCompactionTopic {
			signal(s.compacted, errors.New("did not compact: "+data.Text))
		}
	}
}

func signal[T any](to chan<- T, value T) {
	select {
	case to <- value:
	default:
	}
}

const kimiCompactionTopic = "compaction"

// kimiChunk takes the reports of compaction out of the answer.
func kimiChunk(m *mapper, c chunk) (_ chunk, show bool) {
	starts := func(prefix string) bool { return strings.HasPrefix(c.text, prefix) }
	switch {
	case c.thought:
		return c, true
	case starts("Compaction completed.\n- Messages compacted: "):
		var done event.ContextCompacted
		_, sizes, _ := strings.Cut(strings.ReplaceAll(c.text, ",", ""), "- Tokens before: ")
		_, _ = fmt.Sscanf(sizes, "%d\n- Tokens after: %d", &done.Before, &done.After) // they may stay unknown
		m.sink.Emit(done)
	case c.text == "Compaction cancelled.", starts("/compact failed: "):
		m.sink.Emit(event.Notice{Topic: kimiCompactionTopic, Text: c.text})
	case c.text == "Compacting conversation context…", starts("Compaction is blocked by the current turn;"):
	default:
		return c, true
	}
	return c, false
}
