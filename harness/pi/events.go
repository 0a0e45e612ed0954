package pi

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// A turn maps Pi's messages to events, from one prompt until the next.
type turn struct {
	driver.Sink
	ctx        context.Context // ends with the run
	at         place
	ownTools   []string
	endpoint   string
	window     int64
	subscribed bool

	// failure is that of the model's latest response.
	failure atomic.Pointer[driver.Error]

	// The goroutine that reads owns these.
	responses int
	usage     event.Usage
	calls     map[string]*event.Tool // those running, with their output so far
}

// outcome says how the turn ended. Pi's last event does not.
func (t *turn) outcome() error {
	if failure := t.failure.Load(); failure != nil {
		return failure
	}
	return nil
}

func (t *turn) translate(m *message) {
	switch m.Type {
	case "message_update":
		switch id := t.blockID(m.Update.Index); m.Update.Type {
		case "text_delta":
			t.Emit(event.MessageDelta{ID: id, Text: m.Update.Delta})
		case "thinking_delta":
			t.Emit(event.ThoughtDelta{ID: id, Text: m.Update.Delta})
		}
	case "message_end":
		var whole chatMessage
		if err := wire.Unmarshal(m.Message, &whole); err != nil {
			t.Emit(event.Notice{Topic: "harness", Text: "A message of Pi's cannot be read: " + err.Error()})
			return
		}
		t.complete(whole)
	case "tool_execution_start", "tool_execution_update", "tool_execution_end":
		t.follow(m)
	case "auto_retry_start", "summarization_retry_scheduled":
		t.Retrying(t.explain(m.Failure), time.Duration(m.Delay)*time.Millisecond)
	case "compaction_start":
		t.Emit(event.Progress{Text: "Pi is compacting the conversation"})
	case "compaction_end":
		if r := m.Result; r.Before != nil {
			t.count(r.Usage)
			t.Emit(event.ContextCompacted{Before: *r.Before, After: r.After})
			t.Emit(event.ContextUpdated{Used: r.After, Window: t.window})
		} else if m.Failure != "" && m.Reason != "manual" {
			t.Emit(event.Notice{Topic: "harness", Text: m.Failure})
		}
	case "entry_appended":
		if m.Entry.Type == "usage" {
			t.count(m.Entry.Usage)
		}
	}
}

func (t *turn) blockID(index int) string { return fmt.Sprint(t.responses, ".", index) }

func (t *turn) complete(m chatMessage) {
	t.count(m.Usage)
	if m.Role == "custom" && m.Display {
		t.Emit(event.Notice{Topic: "harness", Text: m.Content.text()})
	}
	if m.Role != "assistant" {
		return
	}
	t.Model(model{Provider: m.Provider, ID: m.Model}.name())
	for i, b := range m.Content {
		if b.Type == "text" && b.Text != "" {
			t.Emit(event.MessageCompleted{ID: t.blockID(i), Text: b.Text})
		}
	}
	t.responses++
	if used := m.Usage.tokens(); used > 0 {
		t.Emit(event.ContextUpdated{Used: used, Window: t.window})
	}

	var failure *driver.Error
	switch m.Stop {
	case "error":
		failure = t.explain(cmp.Or(m.Failure, "the model's response failed"))
	case "aborted":
		failure = &driver.Error{Code: event.CodeError, Err: errors.New("stopped the turn by itself"), Fix: "Check Pi's extensions."}
	case "length":
		t.Emit(event.Notice{Topic: "harness", Text: "The response was cut short at the model's limit on output."})
	}
	t.failure.Store(failure)
}

// explain names the endpoint, which Pi's own words for it do not.
func (t *turn) explain(failure string) *driver.Error {
	e := classify(failure)
	if t.endpoint != "" {
		e.Err = fmt.Errorf("%s: %w", t.endpoint, e.Err)
	}
	return e
}

func (t *turn) count(u usage) {
	if u.tokens() > 0 {
		t.usage = t.usage.Add(u.portable(t.subscribed))
		t.Emit(event.UsageUpdated(t.usage))
	}
}

// follow reports a step of a tool call.
func (t *turn) follow(m *message) {
	if slices.Contains(t.ownTools, m.Tool) {
		if m.Tool == answerTool && m.Type == "tool_execution_end" && !m.IsError {
			t.Structured(json.RawMessage(m.Result.Details))
		}
		return
	}
	tool := t.calls[m.CallID]
	if tool == nil {
		tool = new(t.at.describe(call{m.CallID, m.Tool, m.Args}))
		t.Emit(event.ToolStarted(*tool))
		tool.Diff, tool.Input = t.at.preview(*tool), nil // while the file is as it was
		if t.calls == nil {
			t.calls = map[string]*event.Tool{}
		}
		t.calls[m.CallID] = tool
	}
	switch m.Type {
	case "tool_execution_update":
		// Each update has all of the output so far, or its tail once that is long.
		output := m.Partial.Content.text()
		t.Emit(event.ToolDelta{ID: tool.ID, Output: strings.TrimPrefix(output, overlap(tool.Output, output))})
		tool.Output = output
	case "tool_execution_end":
		delete(t.calls, m.CallID)
		t.keepImages(*tool, m.Result.Content)
		t.Emit(conclude(*tool, m.Result, m.IsError))
	}
}

// overlap returns the lines at the end of before with which now begins.
func overlap(before, now string) string {
	for !strings.HasPrefix(now, before) {
		_, before, _ = strings.Cut(before, "\n")
	}
	return before
}

// keepImages keeps those that a tool made, as against one that it read.
func (t *turn) keepImages(tool event.Tool, c content) {
	for _, b := range c {
		if b.Type != "image" || tool.Kind != event.Other {
			continue
		}
		if data, err := base64.StdEncoding.DecodeString(b.Base64); err == nil {
			t.Artifact(tool.ID, driver.File{Name: "image." + strings.TrimPrefix(b.MediaType, "image/"), MediaType: b.MediaType, Data: data})
		}
	}
}
