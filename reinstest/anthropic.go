package reinstest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
)

// anthropic is the Anthropic Messages API.
type anthropic struct{}

type anthropicBlock struct {
	Type, Text string
	ID, Name   string
	Input      json.RawMessage
	ToolUseID  string `json:"tool_use_id"`
	IsError    bool   `json:"is_error"`
	Content    parts[anthropicBlock]
	Source     struct {
		MediaType string `json:"media_type"`
		Data      json.RawMessage
	}
}

type anthropicOutput struct {
	Effort string
	Format struct{ Schema json.RawMessage }
}

func (a anthropic) parse(r *request) error {
	var body struct {
		Model    string
		Stream   bool
		System   parts[anthropicBlock]
		Output   anthropicOutput `json:"output_config"`
		Messages []struct {
			Role    string
			Content parts[anthropicBlock]
			Output  anthropicOutput `json:"output_config"`
		}
		Tools []struct {
			Name   string
			Schema json.RawMessage `json:"input_schema"`
		}
	}
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	r.Model, r.stream, r.Effort, r.Schema = body.Model, body.Stream, body.Output.Effort, body.Output.Format.Schema
	a.addBlocks(r, "system", body.System)
	for _, m := range body.Messages {
		r.Effort = cmp.Or(m.Output.Effort, r.Effort) // a message may change it in mid-conversation
		a.addBlocks(r, m.Role, m.Content)
	}
	for _, t := range body.Tools {
		if t.Schema != nil { // the others run on the server
			r.addTool(tool{name: t.Name, schema: t.Schema})
		}
	}
	return nil
}

func (a anthropic) addBlocks(r *request, role string, blocks []anthropicBlock) {
	for _, b := range blocks {
		switch b.Type {
		case "text":
			r.addText(role, b.Text)
		case "image":
			r.addImage(role, b.image())
		case "tool_use":
			r.addCall(ToolCall{ID: b.ID, Name: b.Name, Input: string(b.Input)})
		case "tool_result":
			result := ToolResult{ID: b.ToolUseID, IsError: b.IsError}
			for _, part := range b.Content {
				result.Text = joinLines(result.Text, part.Text)
				if part.Type == "image" {
					r.addImage(roleTool, part.image())
				}
			}
			r.addResult(result)
		}
	}
}

// image decodes the source only now, as that of a document may be plain text.
func (b anthropicBlock) image() Image {
	image := Image{MediaType: b.Source.MediaType}
	_ = json.Unmarshal(b.Source.Data, &image.Data) // bad data stays visible in Body
	return image
}

const signature = "c2NyaXB0ZWQ="

func (anthropic) whole(re reply) object {
	content, stop := []object{}, "end_turn"
	if re.thought != "" {
		content = append(content, object{"type": "thinking", "thinking": re.thought, "signature": signature})
	}
	if re.text != "" {
		content = append(content, object{"type": "text", "text": re.text})
	}
	for _, c := range re.calls {
		content = append(content, object{"type": "tool_use", "id": c.id, "name": c.name, "input": c.args()})
		stop = "tool_use"
	}
	return object{
		"type": "message", "id": "msg_" + re.id, "role": roleAssistant, "model": re.model,
		"content": content, "stop_reason": stop, "stop_sequence": nil,
		"usage": object{
			"input_tokens": re.usage.input, "output_tokens": re.usage.output,
			"cache_read_input_tokens": re.usage.cacheRead, "cache_creation_input_tokens": 0,
		},
	}
}

func (a anthropic) stream(s *stream, re reply) {
	start := a.whole(reply{id: re.id, model: re.model, usage: usage{re.usage.input, re.usage.cacheRead, 0}})
	start["stop_reason"] = nil
	s.event("message_start", object{"message": start})

	index := 0
	open := func(block object) { s.event("content_block_start", object{"index": index, "content_block": block}) }
	add := func(kind, field, value string) {
		s.event("content_block_delta", object{"index": index, "delta": object{"type": kind, field: value}})
	}
	stop := func() {
		s.event("content_block_stop", object{"index": index})
		index++
	}
	if re.thought != "" {
		open(object{"type": "thinking", "thinking": "", "signature": ""})
		for delta := range s.deltas(re.thought) {
			add("thinking_delta", "thinking", delta)
		}
		add("signature_delta", "signature", signature)
		stop()
	}
	if re.text != "" {
		open(object{"type": "text", "text": ""})
		for delta := range s.deltas(re.text) {
			add("text_delta", "text", delta)
		}
		stop()
	}
	for _, c := range re.calls {
		open(object{"type": "tool_use", "id": c.id, "name": c.name, "input": object{}})
		add("input_json_delta", "partial_json", string(c.args()))
		stop()
	}
	end := a.whole(re)
	s.event("message_delta", object{"delta": object{"stop_reason": end["stop_reason"], "stop_sequence": nil}, "usage": end["usage"]})
	s.event("message_stop", object{})
}

func (anthropic) errorBody(f failure) object {
	if f.contextFull {
		f.message = "prompt is too long: 2000000 tokens > 1000000 maximum"
	}
	if f.usageLimit { // Claude Code passes on the headers only to a subscriber
		f.message = fmt.Sprintf("%s. Please try again in %ds.", f.message, f.seconds())
	}
	kind := cmp.Or(map[int]string{
		http.StatusBadRequest:            "invalid_request_error",
		http.StatusUnauthorized:          "authentication_error",
		http.StatusPaymentRequired:       "billing_error",
		http.StatusForbidden:             "permission_error",
		http.StatusNotFound:              "not_found_error",
		http.StatusRequestEntityTooLarge: "request_too_large",
		http.StatusTooManyRequests:       "rate_limit_error",
		529:                              "overloaded_error",
	}[f.status], "api_error")
	return object{"type": "error", "error": object{"type": kind, "message": f.message}}
}
