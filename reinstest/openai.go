package reinstest

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// openAI is what the two OpenAI APIs share.
type openAI struct{}

type openAIPart struct {
	Text     string
	ImageURL imageURL `json:"image_url"`
	// Sealed is a subagent's task, which a real model would have encrypted.
	Sealed string `json:"encrypted_content"`
}

// An imageURL is a string in Responses, and an object in Chat Completions.
type imageURL struct{ URL string }

func (u *imageURL) UnmarshalJSON(b []byte) error {
	if b[0] == '"' {
		return json.Unmarshal(b, &u.URL)
	}
	return json.Unmarshal(b, (*struct{ URL string })(u))
}

func (openAI) addParts(r *request, role string, parts []openAIPart) {
	for _, p := range parts {
		r.addText(role, p.Text)
		if p.ImageURL.URL != "" {
			r.addImageURL(role, p.ImageURL.URL)
		}
	}
}

func (openAI) addResult(r *request, id string, parts []openAIPart) {
	result := ToolResult{ID: id}
	for _, p := range parts {
		result.Text = joinLines(result.Text, p.Text)
		if p.ImageURL.URL != "" {
			r.addImageURL(roleTool, p.ImageURL.URL)
		}
	}
	r.addResult(result)
}

func (openAI) errorBody(f failure) object {
	body := object{"type": "invalid_request_error", "message": f.message, "code": nil, "param": nil}
	switch {
	case f.contextFull:
		body["code"] = "context_length_exceeded"
		body["message"] = "Your input exceeds the context window of this model."
	case f.status == http.StatusUnauthorized:
		body["code"] = "invalid_api_key"
	case f.usageLimit:
		body = object{
			"type": "usage_limit_reached", "message": "The usage limit has been reached",
			"plan_type": "plus", "resets_at": f.resets().Unix(), "resets_in_seconds": f.seconds(),
		}
	case f.status == http.StatusTooManyRequests:
		body["type"], body["code"] = "requests", "rate_limit_exceeded"
		if f.wait > 0 {
			body["message"] = fmt.Sprintf("%s. Please try again in %ds.", f.message, f.seconds())
		}
	case f.status >= http.StatusInternalServerError:
		body["type"] = "server_error"
	}
	return object{"error": body}
}
