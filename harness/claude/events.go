package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/quota"
	"github.com/reins/reins/internal/resets"
	"github.com/reins/reins/internal/wire"
)

// A report is what has been said of one turn, and where to say more.
type report struct {
	driver.Sink
	meter     meter
	compacted atomic.Bool
}

// A translator turns one process's messages into events. It does no I/O.
type translator struct {
	dir, home, endpoint string
	hub                 hub

	model      string // as the turn began
	streaming  string // the id of the message being streamed
	textID     string // its text block that awaits completion
	thought    bool   // whether its reasoning came as deltas
	said       string // the latest text of this turn
	tokens     apiUsage
	window     int64
	calls      map[string]event.Tool
	namesakes  map[string]bool // the calls that bore a hub tool's name but went elsewhere
	warned     bool            // of hub tools that are missing
	plan       plan
	kept       []string  // the messages that outlived a compaction, which it may repeat
	errorClass string    // of the failure that the next result will report
	resets     time.Time // likewise
	quota      quota.Tracker
}

func (t *translator) translate(m *message, r *report) error {
	switch m.Type {
	case "stream_event":
		if m.Parent == "" {
			t.stream(&m.Event, r)
		}
	case "assistant", "user":
		if m.IsReplay || slices.Contains(t.kept, m.UUID) {
			return nil
		}
		var body apiMessage
		if err := wire.Unmarshal(m.Message, &body); err != nil {
			return err
		}
		if m.Type == "assistant" {
			t.assistant(m, &body, r)
		} else if m.Parent != "" { // a subagent's requests are not streamed
			r.meter.stir()
		}
		t.finishCalls(m, &body, r)
	case "system":
		t.system(m, r)
	case "rate_limit_event":
		t.quota.Report(r.Emit, quotaWindows(m.Limits))
	case "result":
		t.result(m, r)
	}
	return nil
}

func (t *translator) stream(e *streamEvent, r *report) {
	id := func() string { return t.streaming + "." + strconv.Itoa(e.Index) }
	switch {
	case e.Type == "message_start":
		t.streaming, t.textID, t.thought, t.tokens = e.Message.ID, "", false, e.Message.Usage
		r.Model(e.Message.Model)
	case e.Type == "message_delta":
		t.tokens = apiUsage{
			cmp.Or(e.Usage.Input, t.tokens.Input), cmp.Or(e.Usage.CacheRead, t.tokens.CacheRead),
			cmp.Or(e.Usage.CacheWrite, t.tokens.CacheWrite), e.Usage.Output,
		}
		r.meter.stream(t.tokens, r)
	case e.Type == "message_stop":
		r.meter.stir()
	case e.Delta.Text != "":
		t.textID = id()
		r.Emit(event.MessageDelta{ID: t.textID, Text: e.Delta.Text})
	case e.Delta.Thinking != "":
		t.thought = true
		r.Emit(event.ThoughtDelta{ID: id(), Text: e.Delta.Thinking})
	}
}

// assistant takes a finished block, which repeats any deltas.
func (t *translator) assistant(m *message, body *apiMessage, r *report) {
	streamed := body.ID == t.streaming
	for i, b := range body.Content {
		id := m.UUID + "." + strconv.Itoa(i)
		switch {
		case b.Type == "tool_use":
			call := describe(b.ID, b.Name, b.Input, t.home).Tool
			if t.calls == nil {
				t.calls = map[string]event.Tool{}
			}
			t.calls[b.ID] = call
			if _, ours := t.hub.tool(b.Name); !ours {
				r.Emit(event.ToolStarted(call))
			}
		case m.Parent != "": // a subagent's words reach its parent as a result
		case m.Error != "": // Claude Code's words, which the result repeats
			t.errorClass, t.resets = m.Error, limitResets(m.ErrorParams)
		case b.Type == "text" && b.Text != "":
			if streamed && t.textID != "" {
				id, t.textID = t.textID, ""
			}
			t.said = b.Text
			r.Emit(event.MessageCompleted{ID: id, Text: b.Text})
		case b.Thinking != "" && (!streamed || !t.thought):
			r.Emit(event.ThoughtDelta{ID: id, Text: b.Thinking})
		}
	}
}

func (t *translator) finishCalls(m *message, body *apiMessage, r *report) {
	for _, b := range body.Content {
		if b.Type == "tool_result" {
			t.finishCall(b, m, r)
		}
	}
}

func (t *translator) finishCall(b block, m *message, r *report) {
	call := t.calls[b.ToolUseID]
	delete(t.calls, b.ToolUseID)
	call.ID, call.Output = b.ToolUseID, b.Content.String()
	if name, ours := t.hub.tool(call.Name); ours && !t.namesakes[call.ID] {
		if !b.IsError || m.reachedServer(call.ID) {
			return // the hub has logged it
		}
		call.Name = name
		r.Emit(event.ToolStarted{ID: call.ID, Kind: call.Kind, Name: name, Input: call.Input})
	}
	if b.IsError {
		var code int
		if _, err := fmt.Sscanf(call.Output, "Exit code %d", &code); err == nil && call.Kind == event.Shell {
			_, call.Output, _ = strings.Cut(call.Output, "\n")
			call.ExitCode = &code
		}
		call.Input = nil
		call.Output = strings.TrimSuffix(strings.TrimPrefix(call.Output, "<tool_use_error>"), "</tool_use_error>")
		r.Emit(event.ToolFailed(call))
		return
	}
	switch call.Kind {
	case event.Edit:
		call.Diff = editDiff(call, t.dir, m.ToolResult)
	case event.Shell:
		call.ExitCode = exitCode(m.ToolResult)
	}
	planned := m.Parent == "" && t.plan.apply(call, m.ToolResult)
	call.Input = nil
	r.Emit(event.ToolCompleted(call))
	if planned {
		r.Emit(t.plan.event())
	}
}

// exitCode returns zero for a command that is known to have ended so. Claude
// Code also counts as a success one that runs on, and a grep that found nothing.
func exitCode(result wire.Raw) *int {
	var r struct {
		Stdout      *string `json:"stdout"`
		Interrupted bool    `json:"interrupted"`
		Background  string  `json:"backgroundTaskId"`
		Excused     string  `json:"returnCodeInterpretation"`
	}
	if wire.Unmarshal(result, &r) != nil || r.Stdout == nil || r.Interrupted || r.Background != "" || r.Excused != "" {
		return nil
	}
	return new(0)
}

func (t *translator) system(m *message, r *report) {
	switch m.Subtype {
	case "init":
		t.model, t.errorClass, t.resets, t.said = m.Model, "", time.Time{}, ""
		t.checkHubTools(m.Tools, r)
	case "api_retry":
		cause, pause := t.retryCause(m), time.Duration(m.RetryDelay*float64(time.Millisecond))
		cause.Resets = resets.AfterPause(pause, firstBackOff, m.Attempt, time.Now())
		r.Retrying(cause, pause)
	case "status":
		if m.Status == "compacting" {
			r.Emit(event.Progress{Text: "compacting the conversation"})
		}
	case "compact_boundary":
		if m.Parent == "" {
			r.compacted.Store(true)
			t.tokens, t.kept = apiUsage{Input: m.Compaction.After}, m.Compaction.Kept.UUIDs
			r.Emit(event.ContextCompacted{Before: m.Compaction.Before, After: m.Compaction.After})
		}
	case "local_command_output":
		r.Emit(event.MessageCompleted{ID: m.UUID, Text: m.Content})
	case "informational", "model_refusal_fallback":
		if m.Level != "info" && m.Content != "" { // "info" is for its own transcript
			r.Emit(event.Notice{Topic: "harness", Text: m.Content})
		}
	}
}

// result ends one of Claude Code's turns. Its usage covers subagents and
// compaction and, unlike its totals, nothing from before a resume or a fork.
func (t *translator) result(m *message, r *report) {
	for model, u := range m.Usage {
		if model == t.model || len(m.Usage) == 1 {
			t.window = u.Window
		}
	}
	if len(m.Usage) > 0 {
		r.meter.settle(m.Usage, r)
		used := t.tokens.Input + t.tokens.CacheRead + t.tokens.CacheWrite + t.tokens.Output
		r.Emit(event.ContextUpdated{Used: used, Window: t.window})
	}
	if m.Structured != nil && m.Structured.Kind() != 'n' {
		r.Structured(json.RawMessage(m.Structured))
	}
}
