package reinstest

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/rogpeppe/go-internal/txtar"
	"go.uber.org/goleak"
)

var update = flag.Bool("update", false, "rewrite the responses in testdata")

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// An endpoint has a file in testdata: the same conversation in its dialect,
// then the responses to it.
type endpoint struct{ api, path, keyHeader, keyPrefix string }

var endpoints = []endpoint{
	{apiAnthropic, "/v1/messages?beta=true", "X-Api-Key", ""},
	{apiResponses, "/v1/responses", "Authorization", "Bearer "},
	{apiChat, "/chat/completions", "Authorization", "Bearer "},
	{apiGemini, "/v1beta/models/m1:streamGenerateContent?alt=sse", "X-Goog-Api-Key", ""},
}

func forEachEndpoint(t *testing.T, test func(t *testing.T, m *Server, e endpoint)) {
	for _, e := range endpoints {
		t.Run(e.api, func(t *testing.T) { test(t, newServer(t), e) })
	}
}

func newServer(t *testing.T) *Server {
	m := NewServer()
	t.Cleanup(m.Close)
	return m
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (e endpoint) file() string            { return "testdata/" + e.api + ".txtar" }
func (e endpoint) archive() *txtar.Archive { return must(txtar.ParseFile(e.file())) }

func (e endpoint) request(t *testing.T, m *Server, stream bool) *http.Request {
	path, body := e.path, string(e.archive().Files[0].Data)
	if !stream {
		path = strings.Replace(path, "streamGenerateContent?alt=sse", "generateContent", 1)
		body = strings.Replace(body, `"stream":true`, `"stream":false`, 1)
	}
	req := must(http.NewRequestWithContext(t.Context(), http.MethodPost, m.URL+path, strings.NewReader(body)))
	req.Header.Set(e.keyHeader, e.keyPrefix+"secret")
	return req
}

func send(req *http.Request) (status int, body string) {
	resp := must(http.DefaultClient.Do(req)) //nolint:bodyclose // it cannot see through must
	defer resp.Body.Close()
	return resp.StatusCode, string(must(io.ReadAll(resp.Body)))
}

func TestRequestsAreNormalised(t *testing.T) {
	forEachEndpoint(t, func(t *testing.T, m *Server, e endpoint) {
		send(e.request(t, m, true))
		results := []ToolResult{{ID: "c1", Text: "a<b"}}
		want := []Request{{
			API: e.api, APIKey: "secret", Model: "m1", Effort: "high",
			System: "Be brief.\nBe kind.", Prompt: "look",
			Tools: []string{"Bash"}, Schema: json.RawMessage(`{"type":"object"}`),
			Messages: []Message{
				{Role: "user", Text: "<system-reminder>\nrun no\n</system-reminder>\nlook", Images: []Image{{"image/png", []byte("PNG")}}},
				{Role: "assistant", Text: "Looking.", Calls: []ToolCall{{"c1", "Bash", `{"command":"echo \"a<b\""}`}}},
				{Role: "tool", Results: results},
			},
		}}
		got := m.Requests()
		if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(Request{}, "Header", "Body")); diff != "" {
			t.Fatalf("requests (-want +got):\n%s", diff)
		}
		if diff := cmp.Diff(results, got[0].Results()); diff != "" {
			t.Errorf("results (-want +got):\n%s", diff)
		}
		for text, want := range map[string]int{"a<b": 2, `"a<b"`: 1, "Be kind.": 1, "\nrun no\n": 1, "absent": 0} {
			if n := got[0].Count(text); n != want {
				t.Errorf("Count(%q) = %d, want %d", text, n, want)
			}
		}
	})
}

func TestResponses(t *testing.T) {
	everything := Together(Think("think twice", "speak once"), Run("ls"), Write("a", "b"))
	cases := []struct {
		name   string
		step   Step
		stream bool
	}{
		{"whole", everything, false},
		{"streamed by word", everything.Paced(0), true},
		{"streamed text", Say("one delta").WithInput(7), true},
		{"unauthorised", Fail(401), true},
		{"rate limit", Fail(429), true},
		{"server error", Fail(500), true},
		{"context full", ContextFull(), true},
	}
	randomID := regexp.MustCompile(`[A-Z2-7]{26}`)
	forEachEndpoint(t, func(t *testing.T, m *Server, e endpoint) {
		want := e.archive()
		got := &txtar.Archive{Files: want.Files[:1:1]}
		for _, c := range cases {
			m.Script(c.step.Once())
			status, body := send(e.request(t, m, c.stream))
			data := fmt.Appendf(nil, "%d\n%s", status, randomID.ReplaceAllString(body, "ID"))
			got.Files = append(got.Files, txtar.File{Name: c.name, Data: data})
		}
		if *update {
			if err := os.WriteFile(e.file(), txtar.Format(got), 0o644); err != nil {
				t.Fatal(err)
			}
		} else if diff := cmp.Diff(string(txtar.Format(want)), string(txtar.Format(got))); diff != "" {
			t.Errorf("responses (-want +got):\n%s", diff)
		}
	})
}

func TestBadBodyIsRefused(t *testing.T) {
	forEachEndpoint(t, func(t *testing.T, m *Server, e endpoint) {
		for _, body := range []string{"", "{", "[]", `{"tools":7}`} {
			status, got := send(must(http.NewRequest(http.MethodPost, m.URL+e.path, strings.NewReader(body))))
			if want := "the body is no " + e.api + " request"; status != http.StatusBadRequest || !strings.Contains(got, want) {
				t.Errorf("body %q: got %d %s, want 400 and %q", body, status, got, want)
			}
		}
	})
}

func TestParticularsOfDialects(t *testing.T) {
	png := []Image{{"image/png", []byte("PNG")}}
	for _, c := range []struct {
		name    string
		dialect dialect
		body    string
		want    Message
	}{
		{"anthropic error with an image", anthropic{},
			`{"messages":[{"role":"user","content":[{"type":"tool_result","tool_use_id":"c","is_error":true,"content":[
			{"type":"text","text":"no"},{"type":"image","source":{"media_type":"image/png","data":"UE5H"}}]}]}]}`,
			Message{Role: "tool", Images: png, Results: []ToolResult{{"c", "no", true}}}},
		{"gemini error", gemini{},
			`{"contents":[{"parts":[{"functionResponse":{"id":"c","response":{"error":"no"}}}]}]}`,
			Message{Role: "tool", Results: []ToolResult{{"c", "no", true}}}},
		{"responses input as a string", responses{}, `{"input":"hi"}`, Message{Role: "user", Text: "hi"}},
		{"responses result with an image", responses{},
			`{"input":[{"type":"custom_tool_call_output","call_id":"c","output":[{"text":"ok"},{"image_url":"data:image/png;base64,UE5H"}]}]}`,
			Message{Role: "tool", Images: png, Results: []ToolResult{{ID: "c", Text: "ok"}}}},
		{"responses freeform call", responses{},
			`{"input":[{"type":"custom_tool_call","call_id":"c","namespace":"n","name":"t","input":"text"}]}`,
			Message{Role: "assistant", Calls: []ToolCall{{"c", "n__t", "text"}}}},
		{"responses task of a subagent", responses{},
			`{"input":[{"type":"agent_message","content":[{"text":"Payload:"},{"encrypted_content":"task"}]}]}`,
			Message{Role: "user", Text: "Payload:\ntask"}},
	} {
		r := &request{Request: Request{Body: []byte(c.body)}}
		err := c.dialect.parse(r)
		if diff := cmp.Diff([]Message{c.want}, r.Messages); err != nil || diff != "" {
			t.Errorf("%s: error %v, messages (-want +got):\n%s", c.name, err, diff)
		}
	}
}
