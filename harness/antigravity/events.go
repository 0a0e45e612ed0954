package antigravity

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// A message is a line of headless output.
type message struct {
	Conversation string `json:"conversation_id"`
	Init         struct {
		Conversation string `json:"conversation_id"` // where early versions have it
		Model        string `json:"model"`
	} `json:"init"`
	Step   *step   `json:"step_update"`
	Result *result `json:"result"`
}

type step struct {
	// Index keeps rising through a conversation, and stands in for an id.
	Index int    `json:"step_index"`
	State string `json:"state"`
	Type  string `json:"step_type"`
	Text  string `json:"text_delta"`
	Name  string `json:"tool_name"`
	Tool  struct {
		Name   string          `json:"name"`
		Input  json.RawMessage `json:"parameters"`
		Output string          `json:"output"`
		Error  struct {
			Message string `json:"message"`
		} `json:"error"`
	} `json:"tool_info"`
	Usage *usage `json:"usage"`
}

type result struct {
	Status   string `json:"status"`
	Response string `json:"response"`
	Error    string `json:"error"`
	Reason   string `json:"finished_reason"`
	// Usage is that of the whole conversation.
	Usage  *usage `json:"usage"`
	Denied []struct {
		Permission string `json:"action"`
		Name       string `json:"display_name"`
	} `json:"denied_actions"`
}

type usage struct {
	Input     int64 `json:"input_tokens"` // with CacheRead
	CacheRead int64 `json:"cache_read_tokens"`
	Output    int64 `json:"output_tokens"`
	Thinking  int64 `json:"thinking_tokens"`
	Total     int64 `json:"total_tokens"`
}

func (u usage) portable() event.Usage {
	if u.Total >= u.Input+u.Output+u.Thinking {
		u.Output += u.Thinking
	}
	return event.Usage{Input: new(max(u.Input-u.CacheRead, 0)), CacheRead: &u.CacheRead, Output: &u.Output, Reasoning: &u.Thinking}
}

// A mapper turns one turn's steps into events, however many processes it takes.
type mapper struct {
	sink driver.Sink
	// calls and used are by step.
	calls map[int]driver.Action
	used  map[int]usage
	leg
}

// A leg is what one process has done.
type leg struct {
	// begun is set once the conversation holds the prompt, streamed once there
	// has been text, and acted once there has been a call.
	begun, streamed, acted bool
	// refused are the calls that wanted a permission which it had no way to ask for.
	refused []driver.Action
	result  *result
}

func newMapper(sink driver.Sink) *mapper {
	return &mapper{sink: sink, calls: map[int]driver.Action{}, used: map[int]usage{}}
}

func (m *mapper) step(s *step) {
	m.begun = true
	id := fmt.Sprint("step-", s.Index)
	switch {
	case s.Type == "tool", s.Type == "tool_use":
		m.tool(id, s)
	case s.Text == "":
	case s.Type == "agent_response":
		m.streamed = true
		m.sink.Emit(event.MessageDelta{ID: id, Text: s.Text})
	case s.Type == "error_message":
		m.sink.Emit(event.Notice{Topic: "harness", Text: s.Text})
	}
	if s.Usage != nil {
		m.used[s.Index] = *s.Usage
		var sum event.Usage
		for _, u := range m.used {
			sum = sum.Add(u.portable())
		}
		m.sink.Emit(event.UsageUpdated(sum))
	}
}

func (m *mapper) tool(id string, s *step) {
	m.acted = true
	call := m.calls[s.Index]
	call.ID, call.Name = id, cmp.Or(s.Name, s.Tool.Name, call.Name)
	if len(s.Tool.Input) > 0 {
		call.Input = s.Tool.Input
	}
	call = describe(call)
	m.calls[s.Index] = call

	switch problem := s.Tool.Error.Message; {
	case s.State == "ACTIVE":
		m.sink.Emit(event.ToolStarted(call.Tool))
		return
	case s.State == "ERROR", problem != "":
		if wantedPermission(problem) {
			m.refused = append(m.refused, call)
		}
		call.Output = cmp.Or(problem, s.Tool.Output)
		m.sink.Emit(event.ToolFailed(call.Tool))
	default:
		call.Output = s.Tool.Output
		m.sink.Emit(event.ToolCompleted(call.Tool))
	}
	delete(m.calls, s.Index)
}

// wantedPermission tells a refusal for want of a person from one by the user's own rules.
func wantedPermission(problem string) bool {
	return mentions(problem, "permission check failed", "user denied permission") && !mentions(problem, "deny rule")
}

func (m *mapper) finish(r *result) {
	m.result = r
	if !m.streamed && strings.TrimSpace(r.Response) != "" {
		m.streamed = true
		m.sink.Emit(event.MessageCompleted{Text: r.Response})
	}
	if r.Usage != nil && r.Usage.Total > 0 { // it counts where the steps do not
		m.sink.Total(r.Usage.portable())
	}
	if m.refused == nil { // as when a subagent's call was refused
		for _, d := range r.Denied {
			m.refused = append(m.refused, driver.Action{Tool: event.Tool{
				Kind: cmp.Or(kindOf(d.Permission), event.Other), Name: cmp.Or(d.Name, d.Permission),
			}})
		}
	}
}
