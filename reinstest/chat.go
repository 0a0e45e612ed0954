package reinstest

import (
	"cmp"
	"encoding/json"
)

// chat is the OpenAI Chat Completions API.
type chat struct{ openAI }

func (d chat) parse(r *request) error {
	var body struct {
		Model  string
		Stream bool
		Effort string `json:"reasoning_effort"`
		// Reasoning is how OpenRouter takes an effort.
		Reasoning struct{ Effort string }
		Messages  []struct {
			Role       string
			Content    parts[openAIPart]
			ToolCallID string `json:"tool_call_id"`
			ToolCalls  []struct {
				ID       string
				Function struct{ Name, Arguments string }
			} `json:"tool_calls"`
		}
		Tools []struct {
			Function struct {
				Name       string
				Parameters json.RawMessage
			}
		}
		Format struct {
			JSONSchema struct{ Schema json.RawMessage } `json:"json_schema"`
		} `json:"response_format"`
	}
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	r.Model, r.stream, r.Schema = body.Model, body.Stream, body.Format.JSONSchema.Schema
	r.Effort = cmp.Or(body.Effort, body.Reasoning.Effort)
	for _, m := range body.Messages {
		if m.Role == roleTool {
			d.addResult(r, m.ToolCallID, m.Content)
			continue
		}
		d.addParts(r, m.Role, m.Content)
		for _, c := range m.ToolCalls {
			r.addCall(ToolCall{ID: c.ID, Name: c.Function.Name, Input: c.Function.Arguments})
		}
	}
	for _, t := range body.Tools {
		if t.Function.Name != "" {
			r.addTool(tool{name: t.Function.Name, schema: t.Function.Parameters})
		}
	}
	return nil
}

func (d chat) whole(re reply) object {
	message := object{"role": roleAssistant, "content": re.text}
	if re.thought != "" {
		message["reasoning_content"] = re.thought
	}
	if len(re.calls) > 0 {
		message["tool_calls"] = d.calls(re)
	}
	choice := object{"index": 0, "message": message, "finish_reason": d.finishReason(re)}
	return with(d.envelope(re, "chat.completion"), object{"choices": []object{choice}, "usage": d.usage(re.usage)})
}

func (d chat) stream(s *stream, re reply) {
	chunk := d.envelope(re, "chat.completion.chunk")
	send := func(delta object, finishReason any) {
		s.data(with(chunk, object{"choices": []object{{"index": 0, "delta": delta, "finish_reason": finishReason}}}))
	}
	send(object{"role": roleAssistant}, nil)
	for delta := range s.deltas(re.thought) {
		send(object{"reasoning_content": delta}, nil)
	}
	for delta := range s.deltas(re.text) {
		send(object{"content": delta}, nil)
	}
	for _, c := range d.calls(re) {
		send(object{"tool_calls": []object{c}}, nil)
	}
	send(object{}, d.finishReason(re))
	s.data(with(chunk, object{"choices": []any{}, "usage": d.usage(re.usage)}))
	s.data("[DONE]")
}

func (chat) envelope(re reply, kind string) object {
	return object{"object": kind, "id": "chatcmpl-" + re.id, "model": re.model, "created": 0}
}

func (chat) calls(re reply) []object {
	var calls []object
	for i, c := range re.calls {
		calls = append(calls, object{
			"index": i, "id": c.id, "type": "function", "function": object{"name": c.name, "arguments": c.input},
		})
	}
	return calls
}

func (chat) finishReason(re reply) string {
	if len(re.calls) > 0 {
		return "tool_calls"
	}
	return "stop"
}

func (chat) usage(u usage) object {
	return object{
		"prompt_tokens": u.prompt(), "prompt_tokens_details": object{"cached_tokens": u.cacheRead},
		"completion_tokens": u.output, "total_tokens": u.total(),
		"cost_in_usd_ticks": u.total() * 10_000, // as xAI adds
	}
}
