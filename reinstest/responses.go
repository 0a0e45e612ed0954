package reinstest

import (
	"encoding/json"
	"maps"
)

// responses is the OpenAI Responses API.
type responses struct{ openAI }

type responsesItem struct {
	Type, Role       string
	Text             string // of an input that is only a string
	Content, Output  parts[openAIPart]
	CallID           string `json:"call_id"`
	Namespace, Name  string
	Arguments, Input any // strings, except in calls of built-in tools
	Tools            []responsesTool
}

type responsesTool struct {
	Type, Name, Description string
	Parameters              json.RawMessage
	Tools                   []responsesTool
}

func (d responses) parse(r *request) error {
	var body struct {
		Model, Instructions string
		Stream              bool
		Input               parts[responsesItem]
		Tools               []responsesTool
		Reasoning           struct{ Effort string }
		Text                struct {
			Format struct{ Schema json.RawMessage }
		}
	}
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	r.Model, r.stream, r.Effort, r.Schema = body.Model, body.Stream, body.Reasoning.Effort, body.Text.Format.Schema
	r.addText("system", body.Instructions)
	d.addTools(r, "", body.Tools)
	for _, item := range body.Input {
		name := tool{namespace: item.Namespace, name: item.Name}.fullName()
		switch item.Type {
		case "text":
			r.addText(roleUser, item.Text)
		case "message", "":
			d.addParts(r, item.Role, item.Content)
		case "agent_message":
			for _, p := range item.Content {
				m := r.message(roleUser)
				m.Text = joinLines(m.Text, p.Text) // an envelope or a report, so no prompt
				r.addText(roleUser, p.Sealed)
			}
		case "function_call":
			r.addCall(ToolCall{ID: item.CallID, Name: name, Input: encode(item.Arguments)})
		case "custom_tool_call":
			r.addCall(ToolCall{ID: item.CallID, Name: name, Input: encode(item.Input)})
		case "function_call_output", "custom_tool_call_output":
			d.addResult(r, item.CallID, item.Output)
		case "additional_tools", "tool_search_output":
			d.addTools(r, "", item.Tools)
		}
	}
	return nil
}

func (d responses) addTools(r *request, namespace string, tools []responsesTool) {
	if namespace == "functions" { // the default one
		namespace = ""
	}
	for _, t := range tools {
		switch t.Type {
		case "namespace":
			d.addTools(r, t.Name, t.Tools)
		case "function", "custom":
			r.addTool(tool{namespace: namespace, name: t.Name, schema: t.Parameters, freeform: t.Type == "custom"})
			if t.Name == scriptTool {
				addNestedTools(r, t.Description)
			}
		}
	}
}

func (d responses) whole(re reply) object {
	output := []object{}
	if re.thought != "" {
		output = append(output, d.reasoning(re))
	}
	if re.text != "" {
		output = append(output, d.message(re))
	}
	for _, c := range re.calls {
		output = append(output, d.call(c))
	}
	return object{
		"object": "response", "id": "resp_" + re.id, "model": re.model, "created_at": 0,
		"status": "completed", "output": output,
		"usage": object{
			"input_tokens": re.usage.prompt(), "input_tokens_details": object{"cached_tokens": re.usage.cacheRead},
			"output_tokens": re.usage.output, "output_tokens_details": object{"reasoning_tokens": 0},
			"total_tokens": re.usage.total(),
		},
	}
}

func summaryPart(text string) object { return object{"type": "summary_text", "text": text} }
func textPart(text string) object {
	return object{"type": "output_text", "text": text, "annotations": []any{}}
}

func (responses) reasoning(re reply) object {
	return object{"type": "reasoning", "id": "rs_" + re.id, "summary": []object{summaryPart(re.thought)}}
}

func (responses) message(re reply) object {
	return object{
		"type": "message", "id": "msg_" + re.id, "role": roleAssistant, "status": "completed",
		"content": []object{textPart(re.text)},
	}
}

func (responses) call(c call) object {
	if c.nested {
		c = viaScript(c)
	}
	item := object{"type": "function_call", "id": "fc_" + c.id, "call_id": c.id, "name": c.name, "status": "completed"}
	if c.freeform {
		item["type"], item["id"], item["input"] = "custom_tool_call", "ctc_"+c.id, c.input
	} else {
		item["arguments"] = c.input
	}
	if c.namespace != "" {
		item["namespace"] = c.namespace
	}
	return item
}

func (d responses) stream(s *stream, re reply) {
	send := func(name string, fields object) {
		fields["sequence_number"] = s.sent
		s.event("response."+name, fields)
	}
	whole := d.whole(re)
	send("created", object{"response": with(whole, object{"status": "in_progress", "output": []any{}, "usage": nil})})
	for i, item := range whole["output"].([]object) {
		at := object{"output_index": i, "item_id": item["id"]}
		open := func(empty object) { send("output_item.added", with(at, object{"item": with(item, empty)})) }
		switch item["type"] {
		case "reasoning":
			open(object{"summary": []any{}})
			at["summary_index"] = 0
			send("reasoning_summary_part.added", with(at, object{"part": summaryPart("")}))
			for delta := range s.deltas(re.thought) {
				send("reasoning_summary_text.delta", with(at, object{"delta": delta}))
			}
			send("reasoning_summary_text.done", with(at, object{"text": re.thought}))
			send("reasoning_summary_part.done", with(at, object{"part": summaryPart(re.thought)}))
		case "message":
			open(object{"content": []any{}, "status": "in_progress"})
			at["content_index"] = 0
			send("content_part.added", with(at, object{"part": textPart("")}))
			for delta := range s.deltas(re.text) {
				send("output_text.delta", with(at, object{"delta": delta}))
			}
			send("output_text.done", with(at, object{"text": re.text}))
			send("content_part.done", with(at, object{"part": textPart(re.text)}))
		case "function_call":
			open(object{"arguments": "", "status": "in_progress"})
			send("function_call_arguments.delta", with(at, object{"delta": item["arguments"]}))
			send("function_call_arguments.done", with(at, object{"arguments": item["arguments"]}))
		default:
			open(object{"input": "", "status": "in_progress"})
		}
		send("output_item.done", object{"output_index": i, "item": item})
	}
	send("completed", object{"response": whole})
}

// with returns a copy of base with fields set.
func with(base, fields object) object {
	merged := maps.Clone(base)
	maps.Copy(merged, fields)
	return merged
}
