package reinstest

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
)

// A Request is what the model was sent, in the same form for every API.
type Request struct {
	// API is "anthropic", "responses", "chat" or "gemini".
	API    string
	APIKey string
	Model  string
	// Effort is the reasoning effort in lower case, if one was named.
	Effort string
	// System holds all system and developer text, wherever it stood.
	System   string
	Messages []Message
	// Prompt is the user's latest text, without the tagged blocks that
	// harnesses and Reins put around it.
	Prompt string
	// Tools names the declared tools, one in a namespace as NAMESPACE__NAME.
	Tools []string
	// Schema is the JSON Schema that the answer must fit, if any.
	Schema json.RawMessage
	Header http.Header
	Body   []byte
}

// A Message is all that one role contributed before another took over.
type Message struct {
	// Role is "user", "assistant" or "tool".
	Role string
	// Text has a newline between its parts.
	Text    string
	Images  []Image
	Calls   []ToolCall
	Results []ToolResult
}

// An Image was sent inline, by the user or as a tool's result.
type Image struct {
	MediaType string
	Data      []byte
}

// A ToolCall is a call that the model made earlier.
type ToolCall struct {
	ID, Name string
	// Input is JSON, or plain text for a tool that takes that.
	Input string
}

// A ToolResult is what the harness answered to the [ToolCall] with that ID.
type ToolResult struct {
	ID, Text string
	// IsError is never set by the OpenAI APIs, which have no such flag.
	IsError bool
}

// Count returns how often s occurs in all the text of the request: system
// text, messages, reasoning, tool declarations, calls and results.
func (r Request) Count(s string) int { return countInJSON(r.Body, s) }

func countInJSON(data []byte, s string) int {
	var v any
	if json.Unmarshal(data, &v) != nil {
		return strings.Count(string(data), s)
	}
	return countIn(v, s)
}

func countIn(v any, s string) (n int) {
	switch v := v.(type) {
	case string:
		return strings.Count(v, s)
	case []any:
		for _, e := range v {
			n += countIn(e, s)
		}
	case object:
		for key, e := range v {
			if nested, ok := e.(string); ok && key == "arguments" { // OpenAI encodes these twice
				n += countInJSON([]byte(nested), s)
			} else {
				n += countIn(e, s)
			}
		}
	}
	return n
}

// Results returns the tool results that the model has not yet answered.
func (r Request) Results() []ToolResult {
	var results []ToolResult
	for _, m := range r.Messages {
		if m.Role == roleAssistant {
			results = nil
		}
		results = append(results, m.Results...)
	}
	return results
}

const (
	roleUser      = "user"
	roleAssistant = "assistant"
	roleTool      = "tool"
)

// A request is a Request as a dialect builds it, with what answering it takes.
type request struct {
	Request
	stream bool
	tools  []tool
	// resultsSincePrompt counts the tool results that came after the prompt.
	resultsSincePrompt int
	// inAttachments is set while the user's parts are the text of attached files.
	inAttachments bool
}

// message returns the message to which role's next part belongs.
func (r *request) message(role string) *Message {
	if n := len(r.Messages); n == 0 || r.Messages[n-1].Role != role {
		r.Messages = append(r.Messages, Message{Role: role})
		r.inAttachments = false
	}
	return &r.Messages[len(r.Messages)-1]
}

func (r *request) addText(role, text string) {
	if text == "" {
		return
	}
	if role == "system" || role == "developer" {
		r.System = joinLines(r.System, text)
		return
	}
	m := r.message(role)
	m.Text = joinLines(m.Text, text)
	if role == roleUser {
		r.notePrompt(text)
	}
}

func (r *request) addImage(role string, image Image) {
	m := r.message(role)
	m.Images = append(m.Images, image)
}

// addImageURL adds the image in a data URL. Any other URL gives an empty image.
func (r *request) addImageURL(role, url string) {
	var image Image
	if mediaType, data, ok := strings.Cut(strings.TrimPrefix(url, "data:"), ";base64,"); ok {
		image.MediaType = mediaType
		image.Data, _ = base64.StdEncoding.DecodeString(data) // bad data stays visible in Body
	}
	r.addImage(role, image)
}

func (r *request) addCall(call ToolCall) {
	m := r.message(roleAssistant)
	m.Calls = append(m.Calls, call)
}

func (r *request) addResult(result ToolResult) {
	m := r.message(roleTool)
	m.Results = append(m.Results, result)
	r.resultsSincePrompt++
}

func (r *request) addTool(t tool) {
	r.tools = append(r.tools, t)
	r.Tools = append(r.Tools, t.fullName())
	if t.takesAnswer() {
		r.Schema = t.schema
	}
}

func joinLines(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "\n" + b
}

// parts is a list of P that the APIs let a client shorten to a string, which
// stands for one part of type "text".
type parts[P any] []P

func (p *parts[P]) UnmarshalJSON(b []byte) error {
	if b[0] == '"' {
		b = []byte(`[{"type":"text","text":` + string(b) + `}]`)
	}
	return json.Unmarshal(b, (*[]P)(p))
}
