package pi

import (
	"strings"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

type object = map[string]any

// A message is one line from Pi. Its type says which fields are set.
type message struct {
	Type string `json:"type"`
	ID   string `json:"id"`

	// A response, or for Error an extension_error too.
	Success   bool     `json:"success"`
	Data      wire.Raw `json:"data"`
	Error     string   `json:"error"`
	Extension string   `json:"extensionPath"`

	// Message is a chatMessage, but text in an extension_ui_request.
	Message wire.Raw `json:"message"`
	Update  struct {
		Type  string `json:"type"`
		Index int    `json:"contentIndex"`
		Delta string `json:"delta"`
	} `json:"assistantMessageEvent"`
	Entry entry `json:"entry"`

	CallID  string   `json:"toolCallId"`
	Tool    string   `json:"toolName"`
	Args    wire.Raw `json:"args"`
	Partial result   `json:"partialResult"`
	Result  result   `json:"result"`
	IsError bool     `json:"isError"`

	// A retry or a compaction.
	Reason  string  `json:"reason"`
	Failure string  `json:"errorMessage"`
	Delay   float64 `json:"delayMs"`

	// An extension_ui_request.
	Method      string   `json:"method"`
	Title       string   `json:"title"`
	Placeholder string   `json:"placeholder"`
	Options     []string `json:"options"`
	Timeout     float64  `json:"timeout"`
	StatusKey   string   `json:"statusKey"`
	StatusText  string   `json:"statusText"`
}

// text returns the Message of an extension_ui_request.
func (m *message) text() (text string) {
	_ = wire.Unmarshal(m.Message, &text) // it may have none
	return text
}

// A result is that of a tool or of a compaction.
type result struct {
	Content    content  `json:"content"`
	Details    wire.Raw `json:"details"`
	Structured wire.Raw `json:"structuredContent"`

	Before *int64 `json:"tokensBefore"`
	After  int64  `json:"estimatedTokensAfter"`
	Usage  usage  `json:"usage"`
}

// A chatMessage is one of the conversation's.
type chatMessage struct {
	Role    string   `json:"role"`
	Content content  `json:"content"`
	Details wire.Raw `json:"details"`
	Usage   usage    `json:"usage"`
	// Display is set on an extension's message that is meant for the person.
	Display bool `json:"display"`

	Provider string `json:"provider"`
	Model    string `json:"model"`
	Stop     string `json:"stopReason"`
	Failure  string `json:"errorMessage"`

	CallID  string `json:"toolCallId"`
	Tool    string `json:"toolName"`
	IsError bool   `json:"isError"`

	// A command that the person ran.
	Command  string `json:"command"`
	Output   string `json:"output"`
	ExitCode *int   `json:"exitCode"`
}

// content is a list of blocks, or a string that stands for one.
type content []block

type block struct {
	Type string `json:"type"`
	Text string `json:"text"`
	call
	MediaType string `json:"mimeType"`
	Base64    string `json:"data"`
}

// A call is the model's use of a tool.
type call struct {
	ID   string   `json:"id"`
	Name string   `json:"name"`
	Args wire.Raw `json:"arguments"`
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return wire.Unmarshal(data, (*[]block)(c))
	}
	*c = content{{Type: "text"}}
	return wire.Unmarshal(data, &(*c)[0].Text)
}

func (c content) text() string {
	var texts []string
	for _, b := range c {
		if b.Type == "text" {
			texts = append(texts, b.Text)
		}
	}
	return strings.Join(texts, "\n")
}

type usage struct {
	Input      int64  `json:"input"`
	Output     int64  `json:"output"`
	CacheRead  int64  `json:"cacheRead"`
	CacheWrite int64  `json:"cacheWrite"`
	Reasoning  *int64 `json:"reasoning"`
	Cost       struct {
		Total float64 `json:"total"`
	} `json:"cost"`
}

func (u usage) tokens() int64 { return u.Input + u.Output + u.CacheRead + u.CacheWrite }

// portable leaves out a cost of zero, which is what Pi gives when it has no prices.
func (u usage) portable(subscribed bool) event.Usage {
	counted := event.Usage{Input: &u.Input, Output: &u.Output, CacheRead: &u.CacheRead, CacheWrite: &u.CacheWrite, Reasoning: u.Reasoning}
	if u.Cost.Total > 0 {
		counted.CostUSD, counted.Notional = &u.Cost.Total, subscribed
	}
	return counted
}

// An entry is one line of a session's file.
type entry struct {
	Type    string      `json:"type"`
	ID      string      `json:"id"`
	Message chatMessage `json:"message"`
	Usage   usage       `json:"usage"`
	Cwd     string      `json:"cwd"`
	Name    string      `json:"name"`
	Before  int64       `json:"tokensBefore"`
}

// A state is the data of get_state.
type state struct {
	Session    string `json:"sessionId"`
	Model      model  `json:"model"`
	Effort     string `json:"thinkingLevel"`
	Streaming  bool   `json:"isStreaming"`
	Compacting bool   `json:"isCompacting"`
}
