package claude

import (
	"slices"
	"strings"

	"github.com/reins/reins/internal/wire"
)

// A message is any line from Claude Code. Type and Subtype say which fields it
// has; those whose shape differs between types are left raw.
type message struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	UUID    string `json:"uuid"`
	// Parent is the call that started the subagent that sent the message.
	Parent string `json:"parent_tool_use_id"`

	// control_request, control_cancel_request, control_response
	RequestID string   `json:"request_id"`
	Request   wire.Raw `json:"request"`
	Response  wire.Raw `json:"response"`

	// command_lifecycle, system/session_state_changed
	Command string `json:"command_uuid"`
	State   string `json:"state"`

	// stream_event
	Event streamEvent `json:"event"`

	// assistant, user
	Message    wire.Raw  `json:"message"`
	IsReplay   bool      `json:"isReplay"`
	ToolResult wire.Raw  `json:"tool_use_result"`
	Outcomes   []outcome `json:"tool_result_meta"`

	// assistant, system/api_retry
	Error       string   `json:"error"`
	ErrorStatus int      `json:"error_status"`
	ErrorParams wire.Raw `json:"api_error_params"`
	RetryDelay  float64  `json:"retry_delay_ms"`
	Attempt     int      `json:"attempt"`

	// rate_limit_event
	Limits wire.Raw `json:"rate_limit_info"`

	// system
	SessionID  string    `json:"session_id"`
	Model      string    `json:"model"`
	Commands   []command `json:"commands"`
	Tools      []string  `json:"tools"`
	Status     string    `json:"status"`
	Content    string    `json:"content"`
	Level      string    `json:"level"`
	Compaction struct {
		Before int64 `json:"pre_tokens"`
		After  int64 `json:"post_tokens"`
		Kept   struct {
			UUIDs []string `json:"all_uuids"`
		} `json:"preserved_messages"`
	} `json:"compact_metadata"`

	// result
	IsError    bool                  `json:"is_error"`
	Reason     string                `json:"terminal_reason"`
	Result     string                `json:"result"`
	Errors     []string              `json:"errors"`
	APIStatus  int                   `json:"api_error_status"`
	Structured wire.Raw              `json:"structured_output"`
	Usage      map[string]modelUsage `json:"model_usage_since_last_result"`
	Ending     struct {
		Kind string `json:"kind"`
	} `json:"prompt_ending"`
}

// An outcome says how far a tool call got.
type outcome struct {
	ID         string `json:"id"`
	Ended      string `json:"call_ended"`
	MCPError   string `json:"mcp_error_source"`
	Permission struct {
		Decision string `json:"decision"`
	} `json:"permission_decision"`
}

// reachedServer reports whether a failed call of an MCP tool got to its server.
func (m *message) reachedServer(call string) bool {
	return slices.ContainsFunc(m.Outcomes, func(o outcome) bool {
		answered := o.Permission.Decision == "accept" && (o.MCPError == "" || o.MCPError == "downstream_error")
		return o.ID == call && (answered || o.Ended == "stopped_during_run")
	})
}

// A streamEvent is one of the Messages API's.
type streamEvent struct {
	Type    string     `json:"type"`
	Index   int        `json:"index"`
	Message apiMessage `json:"message"`
	Usage   apiUsage   `json:"usage"`
	Delta   struct {
		Text     string `json:"text"`
		Thinking string `json:"thinking"`
	} `json:"delta"`
}

type apiMessage struct {
	ID      string   `json:"id"`
	Model   string   `json:"model"`
	Content content  `json:"content"`
	Usage   apiUsage `json:"usage"`
}

type apiUsage struct {
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

type modelUsage struct {
	Input      int64   `json:"inputTokens"`
	CacheRead  int64   `json:"cacheReadInputTokens"`
	CacheWrite int64   `json:"cacheCreationInputTokens"`
	Output     int64   `json:"outputTokens"`
	Thinking   *int64  `json:"thinkingTokens"`
	Cost       float64 `json:"costUSD"`
	CostBasis  string  `json:"costBasis"`
	Window     int64   `json:"contextWindow"`
}

// A block is a piece of a message, in either direction.
type block struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitzero"`
	Thinking string `json:"thinking,omitzero"`

	// tool_use
	ID    string   `json:"id,omitzero"`
	Name  string   `json:"name,omitzero"`
	Input wire.Raw `json:"input,omitzero"`

	// tool_result
	ToolUseID string  `json:"tool_use_id,omitzero"`
	Content   content `json:"content,omitzero"`
	IsError   bool    `json:"is_error,omitzero"`

	// image, document
	Title  string `json:"title,omitzero"`
	Source any    `json:"source,omitzero"`
}

// content is a list of blocks, which may be written as a bare string.
type content []block

func text(s string) content { return content{{Type: "text", Text: s}} }

func (c *content) UnmarshalJSON(b []byte) error {
	if wire.Raw(b).Kind() != '"' {
		return wire.Unmarshal(b, (*[]block)(c))
	}
	*c = text("")
	return wire.Unmarshal(b, &(*c)[0].Text)
}

// String returns the text, with a mark for each block that has none.
func (c content) String() string {
	parts := make([]string, len(c))
	for i, b := range c {
		if parts[i] = b.Text; b.Type != "text" {
			parts[i] = "[" + b.Type + "]"
		}
	}
	return strings.Join(parts, "\n")
}

// greeting is the response to "initialize".
type greeting struct {
	Version      string    `json:"claude_code_version"`
	HooksApplied bool      `json:"hooks_applied"`
	HooksBlock   bool      `json:"hook_on_failure_supported"`
	Commands     []command `json:"commands"`
	Models       []struct {
		Value   string   `json:"value"`
		Name    string   `json:"displayName"`
		Efforts []string `json:"supportedEffortLevels"`
	} `json:"models"`
	Account struct {
		Subscription string `json:"subscriptionType"`
		TokenSource  string `json:"tokenSource"`
		KeySource    string `json:"apiKeySource"`
	} `json:"account"`
}

// subscribed reports whether turns are covered by a subscription.
func (g *greeting) subscribed() bool {
	a := g.Account
	return a.KeySource == "" && (a.Subscription != "" || a.TokenSource == "CLAUDE_CODE_OAUTH_TOKEN")
}
