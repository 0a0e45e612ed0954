package reinstest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
)

// A dialect is one model API.
type dialect interface {
	// parse fills in r from r.Body.
	parse(r *request) error
	// whole returns the body of a response that is not streamed.
	whole(reply) object
	stream(*stream, reply)
	errorBody(failure) object
}

// A reply is a step made concrete for one request.
type reply struct {
	id, model     string
	thought, text string
	calls         []call
	usage         usage
}

type usage struct{ input, cacheRead, output int }

// prompt is the input as the OpenAI and Gemini APIs count it.
func (u usage) prompt() int { return u.input + u.cacheRead }
func (u usage) total() int  { return u.prompt() + u.output }

const (
	apiAnthropic = "anthropic"
	apiResponses = "responses"
	apiChat      = "chat"
	apiGemini    = "gemini"
)

func (s *Server) serve(w http.ResponseWriter, hr *http.Request) {
	body, err := io.ReadAll(hr.Body)
	if err != nil {
		return // the client is gone
	}
	r := &request{Request: Request{APIKey: apiKey(hr), Header: hr.Header, Body: body}}
	d := route(hr, r)
	if d == nil {
		serveMetadata(w, hr)
		return
	}
	if err := d.parse(r); err != nil {
		fail(w, d, failure{status: http.StatusBadRequest, message: fmt.Sprintf("the body is no %s request: %v", r.API, err)})
		return
	}
	step := s.accept(r)
	out := &stream{w: w, gone: hr.Context().Done(), delivery: step.delivery}
	if step.hangs {
		out.wait(nil)
	}
	step.setLimits(w.Header(), r.API)
	reply := step.replyTo(r)
	if !r.stream || reply.thought+reply.text == "" {
		out.hold()
	}
	switch {
	case step.failure != nil:
		fail(w, d, *step.failure)
	case r.stream:
		w.Header().Set("Content-Type", "text/event-stream")
		d.stream(out, reply)
	default:
		writeJSON(w, http.StatusOK, d.whole(reply))
	}
}

// route returns the dialect of a request for a completion, or nil, and notes
// in r what the path says.
func route(hr *http.Request, r *request) dialect {
	if hr.Method != http.MethodPost {
		return nil
	}
	last := path.Base(hr.URL.Path)
	switch last {
	case "messages":
		r.API = apiAnthropic
		return anthropic{}
	case "responses":
		r.API = apiResponses
		return responses{}
	case "completions":
		r.API = apiChat
		return chat{}
	}
	model, ok := strings.CutSuffix(last, ":generateContent")
	if !ok {
		model, r.stream = strings.CutSuffix(last, ":streamGenerateContent")
	}
	if !ok && !r.stream {
		return nil
	}
	r.API, r.Model = apiGemini, model
	return gemini{}
}

func apiKey(hr *http.Request) string {
	return cmp.Or(
		hr.Header.Get("X-Api-Key"),
		hr.Header.Get("X-Goog-Api-Key"),
		strings.TrimPrefix(hr.Header.Get("Authorization"), "Bearer "),
		hr.URL.Query().Get("key"),
	)
}

func (s Step) replyTo(r *request) reply {
	// Random, because a resumed session may hold the ids of an earlier server.
	re := reply{id: rand.Text(), model: r.Model, thought: s.thought, text: s.text}
	if !s.side {
		re.usage = usage{cmp.Or(s.input, InputTokens), CacheReadTokens, OutputTokens}
	}
	for _, intent := range s.intents {
		re.calls = append(re.calls, intent(r))
	}
	if t, ok := r.find(tool.takesAnswer); ok && s.answer != "" {
		re.calls = append(re.calls, call{tool: t, input: s.answer})
	} else {
		re.text += s.answer
	}
	if t, ok := r.declared(reportTool); ok && len(re.calls) == 0 {
		re.calls = append(re.calls, t.call(object{"result": object{"response": re.text}}))
	}
	for i := range re.calls {
		re.calls[i].id = fmt.Sprintf("call_%s_%d", re.id, i)
	}
	return re
}

func fail(w http.ResponseWriter, d dialect, f failure) { writeJSON(w, f.status, d.errorBody(f)) }

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only if the client is gone
}
