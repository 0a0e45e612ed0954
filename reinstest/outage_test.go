package reinstest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// answerTo returns what the harness with that key gets for a prompt, after
// some tool results: the status and wait of a failure, "call", or the text.
func answerTo(m *Server, key, prompt string, results int) string {
	r := prompted(prompt)
	r.APIKey, r.Body = key, []byte(marshal(prompt))
	r.addTool(tool{name: "bash"})
	for range results {
		r.addCall(ToolCall{Name: "bash"})
		r.addResult(ToolResult{Text: "ok"})
	}
	switch step := m.accept(r); {
	case step.failure != nil:
		return fmt.Sprint(step.failure.status, " ", step.failure.wait)
	case len(step.intents) > 0:
		return "call"
	default:
		return step.text
	}
}

func offline() *Server { return &Server{arrived: make(chan struct{})} }

func TestFailureAloneLetsAnotherHarnessGoOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := offline()
		m.Script(UsageLimit(time.Hour), Fail(401).Alone(), Say("third"), Say("first"))
		got := []string{answerTo(m, "a", "hi", 0), answerTo(m, "b", "hi", 0), answerTo(m, "c", "hi", 0)}
		time.Sleep(time.Minute)
		got = append(got, answerTo(m, "a", "other", 0))
		time.Sleep(time.Hour)
		got = append(got, answerTo(m, "b", "hi", 0), answerTo(m, "a", "hi", 0))
		m.Reset()
		got = append(got, answerTo(m, "b", "say back", 0))
		if want := []string{"429 1h0m0s", "401 0s", "third", "429 59m0s", "401 0s", "first", "back"}; !slices.Equal(got, want) {
			t.Errorf("answers = %q, want %q", got, want)
		}
	})
}

func TestStepsAfterALimitGoToWhoeverTakesOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const prompt = "run a\nthen limit 5s\nthen fail 529 alone\nthen run b"
		m, handed := offline(), "<reins-history>"+prompt+"</reins-history>\nGo on."
		got := []string{
			answerTo(m, "a", prompt, 0), answerTo(m, "a", prompt, 1), answerTo(m, "a", prompt, 1),
			answerTo(m, "b", "say unrelated", 0), answerTo(m, "b", handed, 0), answerTo(m, "b", handed, 0),
			answerTo(m, "c", handed, 0), answerTo(m, "c", handed, 1), answerTo(m, "c", handed, 0),
		}
		want := []string{"call", "429 5s", "429 5s", "unrelated", "529 0s", "529 0s", "call", "The tool answered: ok", explanation}
		if !slices.Equal(got, want) {
			t.Errorf("answers = %q, want %q", got, want)
		}

		const short = "limit 5s\nthen say back"
		first := answerTo(m, "a", short, 0)
		time.Sleep(5 * time.Second)
		if second := answerTo(m, "a", short, 0); first != "429 5s" || second != "back" {
			t.Errorf("got %q, and %q after the reset; want 429 and back", first, second)
		}
	})
}

func TestQuotaGoesOutWithTheNextStep(t *testing.T) {
	if step := improvise(prompted("quota 40%\nthen run ls")); step.quota == nil || step.quota.used != 0.4 || len(step.intents) != 1 {
		t.Errorf("got %+v, want a call with 0.4 used", step)
	}
	for _, prompt := range []string{"quota 101", "quota left?", "limit the width", "limit -1s", "fail 429 twice"} {
		if got := improvised(prompted(prompt)); got != explanation {
			t.Errorf("prompt %q: got %q, want the explanation", prompt, got)
		}
	}
}

func TestLimitsInEachVendorsWords(t *testing.T) {
	const reset = "946688400" // an hour into synctest's time
	limit, slow := UsageLimit(time.Hour), Fail(429).RetryAfter(20*time.Second)
	for _, c := range []struct {
		path string
		step Step
		want []string
	}{
		{"/messages", limit, []string{"Retry-After: 3600", "Unified-Status: rejected", "Unified-Reset: " + reset}},
		{"/responses", limit, []string{"usage_limit_reached", `"resets_at":` + reset, "Used-Percent: 100.0"}},
		{"/m:generateContent", limit, []string{"QUOTA_EXHAUSTED", "reset after 1h0m0s"}},
		{"/completions", slow, []string{"Retry-After: 20", "try again in 20s"}},
		{"/m:generateContent", slow, []string{`"retryDelay":"20s"`, "retry in 20s"}},
		{"/messages", Say("hi").WithQuota(0.25, time.Unix(9, 0)), []string{"Status: allowed", "5h-Utilization: 0.25", "5h-Reset: 9"}},
		{"/responses", Say("hi").WithQuota(0.25, time.Unix(9, 0)), []string{"Used-Percent: 25.0", "Reset-At: 9"}},
	} {
		synctest.Test(t, func(t *testing.T) {
			m, w := offline(), httptest.NewRecorder()
			m.Script(c.step)
			const tools = `{"tools":[{"type":"function","name":"sh","input_schema":{},"function":{"name":"sh"},"functionDeclarations":[{"name":"sh"}]}]}`
			m.serve(w, httptest.NewRequest(http.MethodPost, c.path, strings.NewReader(tools)))
			_ = w.Header().Write(w.Body)
			for _, want := range c.want {
				if !strings.Contains(w.Body.String(), want) {
					t.Errorf("%s lacks %q:\n%s", c.path, want, w.Body)
				}
			}
		})
	}
}
