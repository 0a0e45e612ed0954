package claude

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"image"
	"image/png"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/reinstest"
)

// A lab is the real Claude Code in a bed, on a scripted model.
type lab struct {
	*testbed.Bed
	t     *testing.T
	model *reinstest.Server
}

func newLab(t *testing.T) *lab {
	testbed.Real(t, New())
	t.Parallel()
	model := reinstest.NewServer()
	t.Cleanup(model.Close)
	return &lab{testbed.New(t), t, model}
}

func (l *lab) client(changes ...func(*driver.Config)) *client {
	cfg := l.Config("claude")
	cfg.Harness.Endpoint = driver.Endpoint{URL: l.model.URL}
	for _, change := range changes {
		change(&cfg)
	}
	return newClient(l.t, cfg)
}

func (l *lab) userFile(name, content string) string {
	return l.WriteFile(filepath.Join(l.Home, name), content)
}

func (l *lab) lastRequest() reinstest.Request {
	requests := l.model.Requests()
	return requests[len(requests)-1]
}

func (l *lab) wantSeen(counts map[string]int) {
	l.t.Helper()
	for word, want := range counts {
		if got := l.lastRequest().Count(word); got != want {
			l.t.Errorf("the model saw %s %d times, want %d", word, got, want)
		}
	}
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantCode(t *testing.T, err error, code event.Code, text string) {
	t.Helper()
	e, ok := errors.AsType[*driver.Error](err)
	if !ok || e.Code != code || !strings.Contains(e.Error()+" "+e.Fix, text) {
		t.Errorf("error = %v (%+v), want code %s with %q", err, e, code, text)
	}
}

func TestToolsReportDiffsExitCodesAndPlans(t *testing.T) {
	l := newLab(t)
	l.WriteFile("a.go", "one\n\ttwo\n")
	c := l.client(func(cfg *driver.Config) {
		cfg.Harness.Options = map[string]any{"env": map[string]any{"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"}}
	}).opened("")
	l.model.Script(
		reinstest.Read("a.go"), reinstest.Edit("a.go", "\ttwo", "\t2"), reinstest.Write("b.txt", "new\n"),
		reinstest.Run("echo out; exit 3"), reinstest.Run("true"),
		reinstest.Call("TaskCreate", `{"subject":"ship","description":"it"}`),
		reinstest.Call("TaskUpdate", `{"taskId":"1","status":"completed"}`),
		reinstest.Think("pondering", "done"),
	)
	r := c.say("go")

	diffs := func(calls []event.Tool) (all []string) {
		for _, call := range calls {
			if call.Diff != "" {
				all = append(all, call.Diff)
			}
		}
		return all
	}
	var proposed, completed []event.Tool
	for _, a := range r.asked() {
		proposed = append(proposed, a.Tool)
	}
	for _, call := range emitted[event.ToolCompleted](r) {
		completed = append(completed, event.Tool(call))
	}
	want := []string{
		"--- a/a.go\n+++ b/a.go\n@@ -1,2 +1,2 @@\n one\n-\ttwo\n+\t2\n",
		"--- /dev/null\n+++ b/b.txt\n@@ -0,0 +1 @@\n+new\n",
	}
	wantEqual(t, "diffs to approve", diffs(proposed), want)
	wantEqual(t, "diffs made", diffs(completed), want)
	if len(proposed) != 7 || len(completed) != 6 {
		t.Fatalf("%d calls were decided and %d completed, want 7 and 6:\n%s", len(proposed), len(completed), r)
	}
	failed := emitted[event.ToolFailed](r)[0]
	wantEqual(t, "failed command", []any{failed.Output, failed.ExitCode}, []any{"out", new(3)})
	wantEqual(t, "exit code of true", completed[3].ExitCode, new(0))
	wantEqual(t, "plans", emitted[event.PlanUpdated](r), []event.PlanUpdated{
		{Steps: []event.PlanStep{{Text: "ship", Status: "pending"}}},
		{Steps: []event.PlanStep{{Text: "ship", Status: "completed"}}},
	})
	wantEqual(t, "thought", emitted[event.ThoughtDelta](r)[0].Text, "pondering")
	wantEqual(t, "message id", emitted[event.MessageCompleted](r)[0].ID, emitted[event.MessageDelta](r)[0].ID)
}

func TestUsageIsNotCountedAgainAfterResumeOrFork(t *testing.T) {
	l := newLab(t)
	first := l.client().opened("")
	want := used(first.say("say one"))
	if *want.Input != reinstest.InputTokens || *want.CacheRead != reinstest.CacheReadTokens ||
		*want.Output != reinstest.OutputTokens || want.CostUSD == nil || *want.CostUSD <= 0 {
		t.Fatalf("usage = %+v, want that of one request", want)
	}
	same := func(what string, r *recorder) {
		t.Helper()
		near := cmp.Comparer(func(a, b float64) bool { return max(a-b, b-a) < 1e-9 })
		if diff := cmp.Diff(want, used(r), near); diff != "" {
			t.Errorf("usage of %s (-want +got):\n%s", what, diff)
		}
	}
	same("a second turn", first.say("say two"))
	first.release()

	fork := l.client()
	fork.must(fork.Fork(t.Context(), first.host.nativeID()))
	wantEqual(t, "the id of a fork that is not yet saved", fork.host.nativeID(), "")
	same("a fork", fork.say("say FORKED"))
	l.wantSeen(map[string]int{"say one": 1, "say two": 1})
	fork.release()
	resumed := l.client().opened(first.host.nativeID())
	same("a resumed turn", resumed.say("say three"))
	l.wantSeen(map[string]int{"say two": 1, "FORKED": 0})
	if id := fork.host.nativeID(); id == "" || id == first.host.nativeID() || resumed.host.nativeID() != first.host.nativeID() {
		t.Errorf("ids: first %s, fork %s, resumed %s", first.host.nativeID(), fork.host.nativeID(), resumed.host.nativeID())
	}
}

func TestSessionThatWasNeverSavedIsGone(t *testing.T) {
	l := newLab(t)
	for _, id := range []string{uuid.NewString(), "--help"} {
		if err := l.client().Open(t.Context(), id); !errors.Is(err, driver.ErrSessionGone) {
			t.Errorf("Open(%q) = %v, want ErrSessionGone", id, err)
		}
	}
	if err := l.client().Fork(t.Context(), uuid.NewString()); !errors.Is(err, driver.ErrSessionGone) {
		t.Errorf("Fork = %v, want ErrSessionGone", err)
	}
}

func TestModelAndEffortReturnToTheUsersDefaults(t *testing.T) {
	l := newLab(t)
	l.userFile(".claude/settings.json", `{"model":"sonnet","effortLevel":"low"}`)
	c := l.client(func(cfg *driver.Config) { cfg.Model, cfg.Effort = "opus", "high" }).opened("")
	try := func(model, effort, wantModel, wantEffort string) *recorder {
		t.Helper()
		r := c.turn(driver.Turn{Text: "hi", Model: model, Effort: effort})
		if got := l.lastRequest(); !strings.Contains(got.Model, wantModel) || got.Effort != wantEffort {
			t.Errorf("asking for %q, %q: got %s, %s; want %s, %s", model, effort, got.Model, got.Effort, wantModel, wantEffort)
		}
		return r
	}
	try("opus", "high", "opus", "high")
	try("", "", "sonnet", "low")
	if usage := used(try("m1", "max", "m1", "max")); usage.CostUSD != nil {
		t.Errorf("an unknown model cost %v, want no cost", *usage.CostUSD)
	}
	c.release()
	c = l.client().opened(c.host.nativeID())
	try("", "", "sonnet", "low")

	err := c.Prompt(t.Context(), &driver.Turn{Text: "hi", Effort: "hihg", Sink: new(recorder)})
	wantCode(t, err, event.CodeUnsupported, "low, medium, high")
	models, _ := c.Models(t.Context())
	if i := slices.IndexFunc(models, func(m driver.Model) bool { return m.ID == "opus" }); i < 0 || models[i].Efforts == nil {
		t.Errorf("models = %+v, want opus with its efforts", models)
	}
}

func TestInjectedHistoryKeepsItsRolesAndSurvivesResume(t *testing.T) {
	l := newLab(t)
	secret := l.WriteFile(filepath.Join(l.Mkdir("outside"), "secret"), "SECRET")
	c := l.client().opened("")
	c.must(c.Inject(t.Context(), []driver.Message{
		{Text: "/clear Q1"}, {Assistant: true, Text: "A1"}, {Text: "Q2 @" + secret}, {Assistant: true, Text: "A2"},
	}))
	c.say("say A3")
	c.release()
	l.client().opened(c.host.nativeID()).say("Q4")

	var got []string
	for _, m := range l.lastRequest().Messages {
		for _, word := range []string{"Q1", "A1", "Q2", "A2", "A3", "Q4"} {
			if strings.Contains(m.Text, word) {
				got = append(got, m.Role+" "+word)
			}
		}
	}
	wantEqual(t, "history", got, []string{
		"user Q1", "assistant A1", "user Q2", "assistant A2", "user A3", "assistant A3", "user Q4",
	})
	wantEqual(t, "requests", len(l.model.Requests()), 2)
	l.wantSeen(map[string]int{"SECRET": 0})
}

func TestSteeringDuringTheLastWordsExtendsTheTurn(t *testing.T) {
	l := newLab(t)
	c := l.client().opened("")
	release := make(chan struct{})
	l.model.Script(reinstest.Say("first answer").HoldUntil(release))
	r, wait := c.start(t.Context(), driver.Turn{Text: "go"})
	r.await(t, "message.delta")
	c.must(c.Steer(t.Context(), "say second"))
	close(release)
	c.must(wait())

	wantEqual(t, "answers", r.answers(), []string{"first answer", "second"})
	wantEqual(t, "output tokens", *used(r).Output, 2*reinstest.OutputTokens)
	if err := c.Steer(t.Context(), "late"); err == nil {
		t.Error("Steer after the turn succeeded, so the core would not queue it")
	}
}

func TestInterruptIsNoFailure(t *testing.T) {
	l := newLab(t)
	c := l.client().opened("")
	withdrawn := make(chan struct{})
	undecided := &recorder{decide: func(ctx context.Context, _ driver.Action) bool {
		<-ctx.Done()
		close(withdrawn)
		return true
	}}
	for _, phase := range []struct {
		name, sign string
		sink       *recorder
		steps      []reinstest.Step
	}{
		{"thinking", "thought.delta", new(recorder), []reinstest.Step{reinstest.Think("slow thought", "no").HoldUntil(nil)}},
		{"a command", "authorize", new(recorder), []reinstest.Step{reinstest.Run("tail -f /dev/null")}},
		{"an approval", "authorize", undecided, []reinstest.Step{reinstest.Write("unapproved", "x")}},
		{"a subagent", "launched", new(recorder), []reinstest.Step{
			reinstest.Call("Agent", `{"description":"d","prompt":"hang","run_in_background":true}`), reinstest.Hang(), reinstest.Hang(),
		}},
	} {
		l.model.Script(phase.steps...)
		ctx, cancel := context.WithCancel(t.Context())
		r, wait := c.start(ctx, driver.Turn{Text: "go", Sink: phase.sink})
		r.await(t, phase.sign)
		c.must(c.Steer(ctx, "say NEVER"))
		cancel()
		if err := wait(); !errors.Is(err, context.Canceled) || errors.Is(err, driver.ErrNotKept) {
			t.Errorf("interrupting %s: %v, want context.Canceled alone", phase.name, err)
		}
		l.model.Reset()
		wantEqual(t, "answers after "+phase.name, c.say("say fine").answers(), []string{"fine"})
	}
	<-withdrawn
	if l.Exists("unapproved") {
		t.Error("a withdrawn approval took effect")
	}
}

func TestTurnOutlastsSubagentsButNotBackgroundCommands(t *testing.T) {
	l := newLab(t)
	c := l.client().opened("")
	release := make(chan struct{})
	l.model.Script(
		reinstest.Call("Agent", `{"description":"d","prompt":"say child","run_in_background":true}`),
		reinstest.Say("meanwhile").HoldUntil(release), reinstest.Say("meanwhile").HoldUntil(release), reinstest.Say("reported"),
	)
	r, wait := c.start(t.Context(), driver.Turn{Text: "go"})
	if _, err := l.model.Await(t.Context(), 3); err != nil {
		t.Fatal(err)
	}
	close(release)
	c.must(wait())
	wantEqual(t, "answers", r.answers(), []string{"meanwhile", "reported"})
	wantEqual(t, "output tokens", *used(r).Output, 4*reinstest.OutputTokens)

	l.model.Script(
		reinstest.Call("Bash", `{"command":"until [ -e go ]; do sleep 0.1; done","run_in_background":true}`),
		reinstest.Say("started"), reinstest.Say("it ended"),
	)
	r = c.say("go")
	l.WriteFile("go", "")
	r.await(t, `"text":"it ended"`)
	wantEqual(t, "the next turn's answers", c.say("say next").answers(), []string{"next"})
	wantEqual(t, "the earlier turn's answers", r.answers(), []string{"started", "it ended"})
}

func TestSlashCommandsAndCompaction(t *testing.T) {
	l := newLab(t)
	l.userFile(".claude/commands/greet.md", "---\nargument-hint: <who>\n---\nGREETING for $ARGUMENTS")
	l.userFile(".claude/skills/knit/SKILL.md", "---\ndescription: KNITTING\n---\nKnit.")
	c := l.client().opened("")
	wantEqual(t, "the hint of /greet", c.host.offered("greet").Hint, "<who>")
	wantEqual(t, "/config is offered", c.host.offered("config").Name != "", false)
	if err := c.Compact(t.Context(), new(recorder)); err == nil {
		t.Error("compacting an empty session succeeded")
	}
	c.say("say EARLY")
	l.wantSeen(map[string]int{"KNITTING": 1})
	c.say("/greet Ann")
	l.wantSeen(map[string]int{"GREETING for Ann": 1})
	c.say("/nothing here")
	wantEqual(t, "an unknown command", l.lastRequest().Prompt, "/nothing here")
	if got := c.say("/usage").answers(); len(got) != 1 || !strings.Contains(got[0], "Usage") {
		t.Errorf("/usage answered %q", got)
	}
	l.userFile(".claude/skills/purl/SKILL.md", "---\ndescription: PURLING\n---\nPurl.")
	c.say("/reload-skills")
	testbed.Await(t, "the new skill's command", func() bool { return strings.Contains(c.host.offered("purl").Description, "PURLING") })

	r := new(recorder)
	c.must(c.Compact(t.Context(), r))
	if got := emitted[event.ContextCompacted](r); len(got) != 1 || got[0].Before == 0 || r.answers() != nil {
		t.Errorf("compaction reported:\n%s", r)
	}
	before := c.host.nativeID()
	c.say("/clear")
	if c.host.nativeID() == before {
		t.Error("the session's new id after /clear was not reported")
	}
}

func TestAttachmentsInstructionsAndSchema(t *testing.T) {
	l := newLab(t)
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))); err != nil {
		t.Fatal(err)
	}
	c := l.client()
	c.Instruct("STANDING")
	if c.Shape(json.RawMessage(`{"type":"array"}`)) || !c.Shape(json.RawMessage(`{"type":"object","required":["n"]}`)) {
		t.Error("Shape must take objects alone")
	}
	l.model.Script(reinstest.Answer(`{"n":1}`))
	r := c.opened("").turn(driver.Turn{
		Context: "HANDOVER", Text: "look",
		Images: []driver.File{{Name: "p.png", MediaType: "image/png", Data: picture.Bytes()}},
		Files: []driver.File{
			{Name: "n.txt", MediaType: "text/plain; charset=utf-8", Data: []byte("NOTES")},
			{Name: "a.zip", MediaType: "application/zip", Path: "/copy/ARCHIVE", Data: []byte{0, 1}},
		},
	})
	r.await(t, `structured {"n":1}`)
	request := l.model.Requests()[0]
	for _, word := range []string{"STANDING", "HANDOVER", "NOTES", "/copy/ARCHIVE", `"image/png"`} {
		wantEqual(t, "mentions of "+word, bytes.Count(request.Body, []byte(word)), 1)
	}
}

func TestInstructionFilesAreThoseThatClaudeLoads(t *testing.T) {
	for name, files := range map[string][]string{
		"agents alone":   {"AGENTS.md"},
		"both":           {"AGENTS.md", "CLAUDE.md"},
		"a local file":   {"AGENTS.md", "CLAUDE.local.md"},
		"a hidden file":  {"AGENTS.md", ".claude/CLAUDE.md"},
		"a file above":   {"AGENTS.md", "../CLAUDE.md"},
		"when untrusted": {"AGENTS.md", "CLAUDE.md", ".mcp.json"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.userFile(".claude/CLAUDE.md", "the user's own")
			for _, file := range files {
				l.WriteFile(file, "text of "+file)
			}
			c := l.client()
			want := map[string]int{"text of AGENTS.md": 0, "text of CLAUDE.md": 0}
			for _, file := range c.InstructionFiles() {
				if l.Exists(file) {
					want["text of "+file] = 1
				}
			}
			c.opened("").say("hi @you")
			l.wantSeen(want)
		})
	}
}

func TestRefusedRequestsAreClassified(t *testing.T) {
	l := newLab(t)
	c := l.client().opened("")
	for status, want := range map[int]string{401: "needs_login", 429: "rate_limited", 529: "overloaded"} {
		l.model.Script(reinstest.Fail(status))
		ctx, cancel := context.WithCancel(t.Context())
		r, wait := c.start(ctx, driver.Turn{Text: "go"})
		r.await(t, `retrying ["`+want)
		cancel()
		if err := wait(); !errors.Is(err, context.Canceled) {
			t.Errorf("interrupting the retries of a %d: %v", status, err)
		}
		l.model.Reset()
	}
	l.model.Script(reinstest.Fail(500).Once(), reinstest.Say("recovered"))
	wantEqual(t, "answers after one 500", c.say("go").answers(), []string{"recovered"})
	c.release()

	l.Setenv("CLAUDE_CODE_MAX_RETRIES=0")
	c = l.client().opened("")
	for _, tc := range []struct {
		step reinstest.Step
		code event.Code
		text string
	}{
		{reinstest.ContextFull(), event.CodeContextFull, "too long"},
		{reinstest.Fail(429), event.CodeRateLimited, "429"},
		{reinstest.Fail(403), event.CodeNeedsLogin, "403"},
		{reinstest.Fail(404), event.CodeError, "reins models"},
	} {
		l.model.Script(tc.step)
		r, wait := c.start(t.Context(), driver.Turn{Text: "go"})
		wantCode(t, wait(), tc.code, tc.text)
		wantEqual(t, "answers to a failed request", r.answers(), nil)
		l.model.Reset()
	}
}

func TestEndpointOutranksTheUsersProviderAndGetsNoLogin(t *testing.T) {
	l := newLab(t)
	other := reinstest.NewServer()
	defer other.Close()
	l.userFile(".claude/settings.json",
		`{"apiKeyHelper":"echo PRIVATE","env":{"ANTHROPIC_BASE_URL":"`+other.URL+`","ANTHROPIC_AUTH_TOKEN":"PRIVATE"}}`)
	l.userFile(".claude/.credentials.json", madeUpLogin)
	l.Setenv("ANTHROPIC_AUTH_TOKEN=PRIVATE", "ANTHROPIC_API_KEY=PRIVATE", "CLAUDE_CODE_USE_BEDROCK=1")
	r := l.client().opened("").say("hi")

	for name, values := range l.lastRequest().Header {
		if strings.Contains(strings.Join(values, " "), "PRIVATE") {
			t.Errorf("the endpoint was sent the user's credential in %s", name)
		}
	}
	wantEqual(t, "requests elsewhere", len(other.Requests()), 0)
	wantEqual(t, "notional", used(r).Notional, false)
}

const madeUpLogin = `{"claudeAiOauth":{"accessToken":"PRIVATE","refreshToken":"PRIVATE","expiresAt":4000000000000,
	"scopes":["user:inference"],"subscriptionType":"max"}}`

func TestProbeNamesWhatPays(t *testing.T) {
	l := newLab(t)
	l.Setenv("ANTHROPIC_BASE_URL="+l.model.URL, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
	probe := func(want driver.Status) {
		t.Helper()
		want.Version = testedVersion
		wantEqual(t, "status", New().Probe(t.Context(), l.Harness("claude")), want)
	}
	ownLogin := func(cfg *driver.Config) { cfg.Harness.Endpoint = driver.Endpoint{} }

	probe(driver.Status{State: driver.NeedsLogin, Problem: "not logged in", Fix: "claude auth login"})
	_, wait := l.client(ownLogin).opened("").start(t.Context(), driver.Turn{Text: "hi"})
	wantCode(t, wait(), event.CodeNeedsLogin, "")

	l.userFile(".claude/.credentials.json", madeUpLogin)
	probe(driver.Status{State: driver.Ready, Auth: "subscription"})
	c := l.client(ownLogin, func(cfg *driver.Config) { cfg.NoUserConfig = true })
	wantEqual(t, "notional", used(c.opened("").say("hi")).Notional, true)

	l.Setenv("ANTHROPIC_API_KEY=stray")
	probe(driver.Status{State: driver.Ready, Auth: "ANTHROPIC_API_KEY"})
}

func TestNativeArgumentsAndOptionsPassThrough(t *testing.T) {
	l := newLab(t)
	c := l.client(func(cfg *driver.Config) {
		cfg.Harness.Args = []string{"--disallowedTools", "WebFetch", "Write"}
		cfg.Harness.Options = map[string]any{"language": "Esperanto"}
	}).opened("")
	l.model.Script(reinstest.Call("AskUserQuestion", nil))
	r := c.say("hi")
	if request := l.lastRequest(); slices.Contains(request.Tools, "Write") || request.Count("Esperanto") == 0 {
		t.Errorf("tools = %v; the language is named %d times", request.Tools, request.Count("Esperanto"))
	}
	r.await(t, "No such tool available: AskUserQuestion")
	c.release()
	wantEqual(t, "files left behind", len(testbed.Snapshot(t, c.cfg.Harness.DataDir)), 0)

	err := l.client(func(cfg *driver.Config) { cfg.Harness.Args = []string{"--no-such-flag"} }).Open(t.Context(), "")
	wantCode(t, err, event.CodeUnsupported, "--no-such-flag")
}
