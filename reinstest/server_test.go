package reinstest

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
)

func user(text string) object { return object{"role": "user", "content": text} }

// ask plays an agent on Chat Completions, and returns the model's text, the
// name of the tool it calls, or the status of its failure.
func ask(m *Server, messages ...object) string {
	return post(m, object{"messages": messages, "tools": []object{{"function": object{"name": "bash"}}}})
}

func post(m *Server, body object) string {
	status, text := send(must(http.NewRequest(http.MethodPost, m.URL+"/v1/chat/completions", strings.NewReader(marshal(body)))))
	var resp struct {
		Choices []struct {
			Message struct {
				Content string
				Calls   []struct{ Function struct{ Name string } } `json:"tool_calls"`
			}
		}
	}
	if json.Unmarshal([]byte(text), &resp) != nil || status != http.StatusOK {
		return fmt.Sprint(status)
	}
	if calls := resp.Choices[0].Message.Calls; len(calls) > 0 {
		return calls[0].Function.Name
	}
	return resp.Choices[0].Message.Content
}

func wantAnswers(t *testing.T, m *Server, want ...string) {
	t.Helper()
	var got []string
	for range want {
		got = append(got, ask(m, user("say unscripted")))
	}
	if !slices.Equal(got, want) {
		t.Errorf("answers = %q, want %q", got, want)
	}
}

func TestStepsAreTakenInOrder(t *testing.T) {
	m := newServer(t)
	m.Script(Say("one"), Run("ls"))
	m.Script(Fail(500).Once(), Answer(object{"n": 1}))
	wantAnswers(t, m, "one", "bash", "500", `{"n":1}`, "unscripted")
}

func TestFailureLastsUntilReset(t *testing.T) {
	m := newServer(t)
	m.Script(Fail(429), Say("never"))
	wantAnswers(t, m, "429", "429", "429")
	m.Reset()
	wantAnswers(t, m, "unscripted")
	if got := len(m.Requests()); got != 4 {
		t.Errorf("%d requests are recorded, want 4", got)
	}
}

func TestSubagentHasItsOwnScript(t *testing.T) {
	m := newServer(t)
	m.Script(Subagent("say hi", Say("child")), Say("parent"), Say("parent again"))
	started := object{"role": "assistant", "tool_calls": []object{
		{"function": object{"name": "task", "arguments": `{"prompt":"say hi"}`}},
	}}
	prompt := user("say hi")
	got := []string{ask(m, prompt), ask(m, prompt, started), ask(m, prompt), ask(m, prompt), ask(m, prompt, started)}
	if want := []string{"task", "parent", "child", "hi", "parent again"}; !slices.Equal(got, want) {
		t.Errorf("answers = %q, want %q", got, want)
	}
}

func TestDelegationGoesByTheHubOnceThatIsOffered(t *testing.T) {
	m := newServer(t)
	index := object{"role": "system", "content": "Tools: agent_start"}
	started := object{"role": "assistant", "tool_calls": []object{
		{"function": object{"name": "tool_call", "arguments": `{"tool":"agent_start","args":{"prompt":"help"}}`}},
	}}
	got := []string{ask(m, user("delegate it")), ask(m, index, user("delegate it"))}
	m.Script(Delegate(Task{Prompt: "help"}, Say("child")), Say("parent"))
	got = append(got, ask(m, user("help")), ask(m, user("help"), started), ask(m, user("help")))
	if want := []string{"task", "tool_call", "tool_call", "parent", "child"}; !slices.Equal(got, want) {
		t.Errorf("answers = %q, want %q", got, want)
	}
}

func TestSideCallsTakeNoStep(t *testing.T) {
	m := newServer(t)
	m.Script(Say("kept"))
	system := func(text string) object {
		return object{"messages": []object{{"role": "system", "content": text}, user("run ls")}}
	}
	nextSpeaker := json.RawMessage(`{"type":"OBJECT","required":["next"],"properties":{"next":{"enum":["model","user"]}}}`)
	got := []string{
		post(m, system("You are a title generator.")),
		post(m, system("You are a context summarization assistant.")),
		post(m, system("Distil a <state_snapshot>.")),
		post(m, object{"response_format": object{"json_schema": object{"schema": nextSpeaker}}}),
		post(m, object{"messages": []object{user("quota")}}),
		ask(m, user("Your task is to create a detailed summary of the conversation")),
		ask(m, user("You are performing a CONTEXT CHECKPOINT COMPACTION.")),
	}
	want := []string{
		"Scripted session", summary, "<state_snapshot>" + summary + "</state_snapshot>", `{"next":"user"}`,
		"This is a scripted answer to a request that declares no tools.", summary, summary,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("answers (-want +got):\n%s", diff)
	}
	if side, main := len(m.SideCalls()), len(m.Requests()); side != len(want) || main != 0 {
		t.Errorf("recorded %d side calls and %d requests, want %d and 0", side, main, len(want))
	}
	wantAnswers(t, m, "kept")
}

func TestMetadata(t *testing.T) {
	m := newServer(t)
	for _, c := range []struct {
		method, path string
		status       int
		want         string
	}{
		{"POST", "/v1/messages/count_tokens?beta=true", 200, `"input_tokens":100`},
		{"POST", "/v1beta/models/m1:countTokens", 200, `"totalTokens":100`},
		{"GET", "/v1/models", 200, `"id":"scripted"`},
		{"HEAD", "/api/hello", 200, ""},
		{"GET", "/v1/responses", 404, "does not serve GET /v1/responses"},
	} {
		status, body := send(must(http.NewRequest(c.method, m.URL+c.path, nil)))
		if status != c.status || !strings.Contains(body, c.want) {
			t.Errorf("%s %s = %d %s, want %d and %s", c.method, c.path, status, body, c.status, c.want)
		}
	}
}

// readThrough reads the lines up to and including the first that holds text.
func readThrough(r *bufio.Reader, text string) {
	for !strings.Contains(must(r.ReadString('\n')), text) {
	}
}

func TestHoldUntil(t *testing.T) {
	forEachEndpoint(t, func(t *testing.T, m *Server, e endpoint) {
		release := make(chan struct{})
		m.Script(Say("early late").HoldUntil(release), Say("early late").HoldUntil(nil))

		released := must(http.DefaultClient.Do(e.request(t, m, true))) //nolint:bodyclose // it cannot see through must
		defer released.Body.Close()
		lines := bufio.NewReader(released.Body)
		readThrough(lines, `"early "`)
		close(release)
		if rest := must(io.ReadAll(lines)); !strings.Contains(string(rest), `"late"`) {
			t.Errorf("after the release came %s, want the second word", rest)
		}

		held := must(http.DefaultClient.Do(e.request(t, m, true))) //nolint:bodyclose // it cannot see through must
		defer held.Body.Close()
		lines = bufio.NewReader(held.Body)
		readThrough(lines, `"early "`)
		m.Close()
		if rest, err := io.ReadAll(lines); err == nil || strings.Contains(string(rest), "late") {
			t.Errorf("without a release came %q and error %v, want a stream cut short", rest, err)
		}
	})
}

func TestSilentStepsEndWithTheClient(t *testing.T) {
	for name, step := range map[string]Step{"hang": Hang(), "held call": Run("ls").HoldUntil(nil)} {
		t.Run(name, func(t *testing.T) {
			m := newServer(t)
			m.Script(step)
			ctx, cancel := context.WithCancel(t.Context())
			go func() {
				defer cancel()
				if r, err := m.Await(ctx, 1); err != nil || r.Prompt != "look" {
					t.Errorf("Await = prompt %q, %v, want the request", r.Prompt, err)
				}
			}()
			resp, err := http.DefaultClient.Do(endpoints[0].request(t, m, true).WithContext(ctx))
			if err == nil {
				resp.Body.Close()
			}
			if !errors.Is(err, context.Canceled) {
				t.Errorf("error = %v, want no response before the client gave up", err)
			}
			wantAnswers(t, m, "unscripted")
		})
	}
}

func TestAwaitSaysWhatIsMissing(t *testing.T) {
	m := newServer(t)
	ask(m, user("hi"))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for n, want := range map[int]string{0: "the first is 1", 2: "1 of 2 requests arrived: context canceled"} {
		if _, err := m.Await(ctx, n); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Await(%d) = %v, want %q", n, err, want)
		}
	}
}

func TestPaced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &stream{w: httptest.NewRecorder(), delivery: Step{}.Paced(time.Second).delivery}
		start := time.Now()
		var got []string
		for delta := range s.deltas("a b c ") {
			got = append(got, fmt.Sprint(delta, time.Since(start)))
		}
		if want := []string{"a 0s", "b 1s", "c 2s"}; !slices.Equal(got, want) {
			t.Errorf("deltas = %q, want %q", got, want)
		}
	})
}

func TestMisusePanics(t *testing.T) {
	for want, misuse := range map[string]func(){
		"from 400 to 599":  func() { Fail(200) },
		"outside Together": func() { Together(Say("a"), Hang()) },
		"unsupported type": func() { Call("t", make(chan int)) },
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("panic = %s, want %q", got, want)
				}
			}()
			misuse()
		}()
	}
}
