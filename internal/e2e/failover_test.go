//go:build linux

package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/reinstest"
)

func needClaudeAndCodex(t testing.TB) {
	for _, d := range builtIn() {
		if name := d.Describe().Name; name == "claude" || name == "codex" {
			testbed.Real(t, d)
		}
	}
}

// failOver starts a run on Claude Code, with Codex to fall back to.
func (u *user) failOver(prompt string) *command {
	return u.submit("--harness", "claude", "--fallback", "codex", "--allow", "edit", prompt)
}

// sentOnce requires that the model's latest request is on that API, and holds each text once.
func sentOnce(t *testing.T, model *reinstest.Server, api string, texts ...string) {
	t.Helper()
	requests := model.Requests()
	last := requests[len(requests)-1]
	if last.API != api {
		t.Errorf("the latest request is on the %s API, want %s", last.API, api)
	}
	for _, text := range texts {
		if n := last.Count(text); n != 1 {
			t.Errorf("%q is in the request %d times, want once: %+v", text, n, last.Messages)
		}
	}
}

func TestCodexFinishesARunInWhichClaudeMeetsItsLimit(t *testing.T) {
	needClaudeAndCodex(t)
	for name, limit := range map[string]reinstest.Step{
		"a subscription's limit": reinstest.UsageLimit(time.Hour),
		"a bare 429":             reinstest.Fail(http.StatusTooManyRequests).Alone(),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, model := withModel(t)
			model.Script(reinstest.Write(u.Path("first.txt"), "claude's-edit\n"), limit, reinstest.Say("codex's-answer"))
			o := u.failOver("the-task").exits(0)

			want := event.HarnessSwitched{From: "claude", To: "codex", Cause: event.CodeRateLimited, Turns: 1}
			if got := only[event.HarnessSwitched](o); got != want {
				t.Errorf("got the switch %+v, want %+v", got, want)
			}
			only[event.RunStarted](o)
			only[event.ToolCompleted](o)
			sameText(t, "the edit", u.ReadFile("first.txt"), "claude's-edit\n")
			sameText(t, "all that was said", o.streamed(), "codex's-answer")
			sentOnce(t, model, "responses", "the-task", "first.txt (done)", "+claude's-edit")
			mentions(t, u.start("harnesses", "claude").exits(0).stdout, "cooling down", "Rate limited")

			asked := len(model.Requests())
			o = u.complete("the-next-task") // the session has kept its fallback
			sentOnce(t, model, "responses", "the-task", "the-next-task")
			mentions(t, o.stdout, "claude is rate limited", "Going on with codex.")
			if n := len(model.Requests()) - asked; n != 1 {
				t.Errorf("the next run made %d requests, want only Codex's", n)
			}
		})
	}
}

func TestARunKilledAfterAFailoverIsHandedBack(t *testing.T) {
	needClaudeAndCodex(t)
	t.Parallel()
	u, model := withModel(t)
	model.Script(reinstest.Write(u.Path("first.txt"), "one\n"), reinstest.UsageLimit(time.Hour),
		reinstest.Write(u.Path("second.txt"), "codex's-edit\n"), reinstest.Hang())
	c := u.failOver("the-task")
	await[event.HarnessSwitched](c)
	await[event.ToolCompleted](c)
	u.kill(c, func() {
		model.Reset()
		if move := only[event.HarnessSwitched](u.complete("--no-fallback", "the-next-task")); !move.Resumed {
			t.Errorf("got the switch %+v, want Claude Code to resume", move)
		}
	})
	sentOnce(t, model, "anthropic", "the-task", "codex's-edit", "did not finish", "the-next-task")
	if listed := u.start("harnesses", "claude").exits(0).stdout; strings.Contains(listed, "cooling") {
		t.Errorf("a success did not end the cool-down:\n%s", listed)
	}
}

// BenchmarkFailover times the gap from Claude Code's first 429 to Codex's first
// request, against the time to that request in a run that begins on Codex.
func BenchmarkFailover(b *testing.B) {
	needClaudeAndCodex(b)
	var gaps, starts, stops []time.Duration
	for b.Loop() {
		u, model := withModel(b)
		clock := u.timeRequests(model)
		model.Script(reinstest.Write(u.Path("first.txt"), "one\n"), reinstest.Fail(http.StatusTooManyRequests).Alone())
		events := u.failOver("the-task").exits(0).events()
		left := slices.IndexFunc(events, func(e event.Event) bool {
			notice, _ := e.Data.(event.Notice)
			return notice.Topic == "failover"
		})
		gaps, stops = append(gaps, clock.at("codex").Sub(clock.at("429"))), append(stops, events[left].Time.Sub(clock.at("429")))

		u, model = withModel(b)
		clock = u.timeRequests(model)
		began := u.complete("--harness", "codex", "--allow", "edit", "the-task").events()[0].Time
		starts = append(starts, clock.at("codex").Sub(began))
	}
	median := func(all []time.Duration) float64 {
		return float64(slices.Sorted(slices.Values(all))[len(all)/2].Milliseconds())
	}
	b.ReportMetric(0, "ns/op") // a round also makes beds, and has Claude Code edit
	b.ReportMetric(median(gaps), "gap-ms")
	b.ReportMetric(median(starts), "own-start-ms")
	b.ReportMetric(median(gaps)-median(starts), "added-ms")
	b.ReportMetric(median(stops), "stopping-ms")
}

// A stopwatch holds when each thing first happened.
type stopwatch struct{ firsts sync.Map }

func (s *stopwatch) mark(what string) { s.firsts.LoadOrStore(what, time.Now()) }

func (s *stopwatch) at(what string) time.Time {
	first, _ := s.firsts.Load(what)
	return first.(time.Time)
}

// timeRequests marks the model's first "429", and the first request of "codex".
func (u *user) timeRequests(model *reinstest.Server) *stopwatch {
	target, err := url.Parse(model.URL)
	must(u.t, err)
	clock, proxy := &stopwatch{}, httputil.NewSingleHostReverseProxy(target)
	proxy.ModifyResponse = func(r *http.Response) error {
		if r.StatusCode == http.StatusTooManyRequests {
			clock.mark("429")
		}
		return nil
	}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/responses") {
			clock.mark("codex")
		}
		proxy.ServeHTTP(w, r)
	}))
	u.t.Cleanup(front.Close)
	u.useEndpoint(front.URL)
	return clock
}
