package reinstest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// gemini is the Gemini API.
type gemini struct{}

type geminiContent struct {
	Role  string
	Parts []struct {
		Text       string
		Thought    bool
		InlineData *struct {
			MimeType string
			Data     []byte
		}
		FunctionCall *struct {
			ID, Name string
			Args     json.RawMessage
		}
		FunctionResponse *struct {
			ID       string
			Response object
		}
	}
}

func (g gemini) parse(r *request) error {
	var body struct {
		SystemInstruction geminiContent
		Contents          []geminiContent
		Tools             []struct {
			FunctionDeclarations []struct {
				Name                             string
				Parameters, ParametersJSONSchema json.RawMessage
			}
		}
		GenerationConfig struct {
			ResponseSchema, ResponseJSONSchema json.RawMessage
			ThinkingConfig                     struct{ ThinkingLevel string }
		}
	}
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	config := body.GenerationConfig
	r.Effort = strings.ToLower(config.ThinkingConfig.ThinkingLevel)
	r.Schema = either(config.ResponseJSONSchema, config.ResponseSchema)
	g.addContent(r, "system", body.SystemInstruction)
	for _, content := range body.Contents {
		role := roleUser
		if content.Role == "model" {
			role = roleAssistant
		}
		g.addContent(r, role, content)
	}
	for _, t := range body.Tools {
		for _, f := range t.FunctionDeclarations {
			r.addTool(tool{name: f.Name, schema: either(f.ParametersJSONSchema, f.Parameters)})
		}
	}
	return nil
}

func either(a, b json.RawMessage) json.RawMessage {
	if a != nil {
		return a
	}
	return b
}

func (g gemini) addContent(r *request, role string, content geminiContent) {
	for _, p := range content.Parts {
		switch {
		case p.FunctionCall != nil:
			r.addCall(ToolCall{ID: p.FunctionCall.ID, Name: p.FunctionCall.Name, Input: string(p.FunctionCall.Args)})
		case p.FunctionResponse != nil:
			r.addResult(g.result(p.FunctionResponse.ID, p.FunctionResponse.Response))
		case p.InlineData != nil:
			if strings.HasPrefix(p.InlineData.MimeType, "image/") {
				r.addImage(role, Image{MediaType: p.InlineData.MimeType, Data: p.InlineData.Data})
			}
		case !p.Thought:
			r.addText(role, p.Text)
		}
	}
}

func (gemini) result(id string, response object) ToolResult {
	if problem, ok := response["error"]; ok {
		return ToolResult{ID: id, Text: encode(problem), IsError: true}
	}
	if output, ok := response["output"]; ok {
		return ToolResult{ID: id, Text: encode(output)}
	}
	return ToolResult{ID: id, Text: marshal(response)}
}

func (g gemini) whole(re reply) object {
	parts := []object{}
	if re.thought != "" {
		parts = append(parts, object{"text": re.thought, "thought": true})
	}
	if re.text != "" || len(re.calls) == 0 {
		parts = append(parts, object{"text": re.text})
	}
	for _, c := range re.calls {
		parts = append(parts, object{
			"functionCall": object{"id": c.id, "name": c.name, "args": c.args()}, "thoughtSignature": signature,
		})
	}
	body := g.chunk(re, object{"finishReason": "STOP"}, parts...)
	body["usageMetadata"] = object{
		"promptTokenCount": re.usage.prompt(), "cachedContentTokenCount": re.usage.cacheRead,
		"candidatesTokenCount": re.usage.output, "totalTokenCount": re.usage.total(),
	}
	return body
}

func (g gemini) stream(s *stream, re reply) {
	for delta := range s.deltas(re.thought) {
		s.data(g.chunk(re, object{}, object{"text": delta, "thought": true}))
	}
	for delta := range s.deltas(re.text) {
		s.data(g.chunk(re, object{}, object{"text": delta}))
	}
	re.thought, re.text = "", ""
	s.data(g.whole(re))
}

func (gemini) chunk(re reply, candidate object, parts ...object) object {
	candidate["index"], candidate["content"] = 0, object{"role": "model", "parts": parts}
	return object{"responseId": re.id, "modelVersion": re.model, "candidates": []object{candidate}}
}

func (gemini) errorBody(f failure) object {
	if f.contextFull {
		f.message = "The input token count (2000000) exceeds the maximum number of tokens allowed (1048576)."
	}
	status := cmp.Or(map[int]string{
		http.StatusBadRequest:         "INVALID_ARGUMENT",
		http.StatusUnauthorized:       "UNAUTHENTICATED",
		http.StatusForbidden:          "PERMISSION_DENIED",
		http.StatusNotFound:           "NOT_FOUND",
		http.StatusTooManyRequests:    "RESOURCE_EXHAUSTED",
		http.StatusServiceUnavailable: "UNAVAILABLE",
	}[f.status], "INTERNAL")
	body := object{"code": f.status, "message": f.message, "status": status}
	if f.wait > 0 {
		const rpc = "type.googleapis.com/google.rpc."
		details := []object{{"@type": rpc + "RetryInfo", "retryDelay": fmt.Sprint(f.seconds(), "s")}}
		body["message"] = fmt.Sprintf("%s. Please retry in %ds.", f.message, f.seconds())
		if f.usageLimit {
			details = append(details, object{"@type": rpc + "ErrorInfo", "reason": "QUOTA_EXHAUSTED", "domain": "cloudcode-pa.googleapis.com"})
			body["message"] = fmt.Sprintf("You have exhausted your capacity on this model. Your quota will reset after %v.", time.Duration(f.seconds())*time.Second)
		}
		body["details"] = details
	}
	return object{"error": body}
}
