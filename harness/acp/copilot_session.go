package acp

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/quota"
	"github.com/reins/reins/internal/resets"
	"github.com/reins/reins/internal/wire"
)

// copilotEvents are the session events to subscribe to.
func copilotEvents() []string {
	return []string{
		"tool.execution_start", "assistant.usage", "model.call_failure",
		"session.info", "session.warning", "session.error", "session.compaction_complete",
	}
}

// A copilotEvent is any of those. Type says which fields count.
type copilotEvent struct {
	Session string `json:"sessionId"`
	Type    string `json:"type"`
	// Agent is set if it is a subagent's.
	Agent string `json:"agentId"`
	Data  struct {
		Call string `json:"toolCallId"`
		Tool string `json:"toolName"`

		copilotUsage
		Model  string   `json:"model"`
		Window int64    `json:"maxPromptTokens"`
		Quota  wire.Raw `json:"quotaSnapshots"`

		Message   string `json:"message"`
		Cause     string `json:"errorMessage"`
		ErrorType string `json:"errorType"`
		Status    int    `json:"statusCode"`

		Success    bool          `json:"success"`
		Error      string        `json:"error"`
		Compaction *copilotUsage `json:"compactionTokensUsed"`
	} `json:"data"`
}

type copilotUsage struct {
	Input      int64  `json:"inputTokens"`
	Output     int64  `json:"outputTokens"`
	Thought    *int64 `json:"reasoningTokens"`
	CacheRead  *int64 `json:"cacheReadTokens"`
	CacheWrite *int64 `json:"cacheWriteTokens"`
}

// usage says that the input includes the cache, and the output the thoughts.
func (u copilotUsage) usage() usage {
	return usage{u.Input + u.Output, u.Input, u.Output, u.Thought, u.CacheRead, u.CacheWrite}
}

// A copilotSession follows the session events. Over ACP alone, a status or an
// error looks like the model's answer, and a failed turn like any other. It
// belongs to the goroutine that reads.
type copilotSession struct {
	// names are those of the calls about to be announced, by id.
	names map[string]string
	// status is the text of the next chunk, if that only repeats an event.
	status string
	// failure is the latest error, until the model answers after all.
	failure error
	quota   quota.Tracker
}

func (s *copilotSession) read(c *conn, message wire.Message) {
	var e copilotEvent
	t := c.turn.Load()
	if wire.Unmarshal(message.Params, &e) != nil || t == nil || e.Session != t.session {
		return
	}
	windows := copilotQuota(e.Data.Quota)
	s.quota.Report(t.events.sink.Emit, windows)
	switch m, data := t.events, e.Data; e.Type {
	case "tool.execution_start":
		if s.names == nil {
			s.names = map[string]string{}
		}
		s.names[data.Call] = data.Tool
	case "assistant.usage":
		if m.count(data.usage()); e.Agent == "" {
			s.answered(m)
			m.sink.Model(data.Model)
			m.sink.Emit(event.ContextUpdated{Used: data.Input + data.Output, Window: data.Window})
		}
	case "model.call_failure":
		// It renews its token after a 401, so that is no failure yet.
		if cause := copilotFailure(data.Status, "", data.Cause); data.Status == 0 ||
			cause.Code == event.CodeRateLimited || cause.Code == event.CodeOverloaded {
			if data.Status == http.StatusPaymentRequired { // a 429 may pass long before an allowance renews
				cause.Resets = quota.Reopens(windows)
			}
			m.sink.Retrying(cause, 0)
		}
	case "session.info":
		s.status = "Info: " + data.Message
	case "session.warning":
		s.status = "Warning: " + data.Message
		m.sink.Emit(event.Notice{Topic: "harness", Text: data.Message})
	case "session.error":
		if s.status = "Error: " + data.Message; e.Agent == "" {
			s.failure = copilotFailure(data.Status, data.ErrorType, data.Message)
		}
	case "session.compaction_complete":
		if data.Compaction != nil && data.Compaction.Input > 0 {
			m.count(data.Compaction.usage())
		}
		if !data.Success {
			s.failure = errors.New("could not compact: " + data.Error)
		} else if e.Agent == "" {
			m.sink.Emit(event.ContextCompacted{})
		}
	}
}

// answered makes a notice of an error that the turn has outlived.
func (s *copilotSession) answered(m *mapper) {
	if s.failure != nil {
		m.sink.Emit(event.Notice{Topic: "harness", Text: "Copilot CLI " + s.failure.Error()})
		s.failure = nil
	}
}

func (s *copilotSession) takeName(id string) string {
	defer delete(s.names, id)
	return s.names[id]
}

// chunk leaves out statuses, and the answers of subagents.
func (s *copilotSession) chunk(m *mapper, c chunk) (_ chunk, show bool) {
	if s.status != "" && strings.HasPrefix(c.text, s.status) {
		s.status = ""
		return c, false
	}
	for _, call := range m.calls {
		if call.Name == "task" {
			return c, false
		}
	}
	return c, true
}

func (s *copilotSession) finish(_ *mapper, r *promptResponse) (err error) {
	r.Usage = nil // the events have counted it
	err, s.failure = s.failure, nil
	return err
}

func copilotFailure(status int, errorType, text string) *driver.Error {
	_ = wire.Unmarshal([]byte(text), &text) // some are quoted
	var body struct {
		Message string `json:"message"`
	}
	_ = wire.Unmarshal([]byte(text), &body) // and some are the service's JSON
	failure := driver.Errorf(classify(status, text), "got no answer from the model: %s", cmp.Or(body.Message, readable(text), "no cause given"))
	failure.Resets = resets.In(text, time.Now())
	switch {
	case errorType == "context_limit", overflows(text):
		failure.Code = event.CodeContextFull
	case errorType == "authentication", errorType == "authorization":
		failure.Code = event.CodeNeedsLogin
	case errorType == "quota", errorType == "rate_limit":
		failure.Code = event.CodeRateLimited
	case status == 0 && failure.Code == event.CodeError:
		failure.Fix = checkNetwork
	}
	return failure
}

// overflows recognises the ways in which model services say that the context is full.
func overflows(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc([]string{
		"context_length_exceeded", "maximum context length", "context window", "prompt is too long", "range of input length",
	}, func(mark string) bool { return strings.Contains(text, mark) })
}
