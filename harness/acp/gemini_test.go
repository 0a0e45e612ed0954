package acp_test

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
	"github.com/reins/reins/reinstest"
	"github.com/reins/reins/tool"
)

// A geminiRig runs the real Gemini CLI, for a person who approves a call if it
// mentions "approved", and never answers if it mentions "undecided".
type geminiRig struct {
	*rig.Rig
	t     *testing.T
	mu    sync.Mutex
	asked []string
}

func geminiBed(t *testing.T) *testbed.Bed {
	t.Parallel()
	testbed.Real(t, acp.Gemini())
	return testbed.New(t)
}

func openGemini(t *testing.T, bed *testbed.Bed, h reins.Harness, tools ...tool.Tool) *geminiRig {
	g := &geminiRig{t: t}
	g.Rig = rig.Open(t, bed, reins.Options{
		Drivers: []driver.Driver{acp.Gemini()}, Harnesses: map[string]reins.Harness{"gemini": h}, Approve: g.approve,
		Tools: tools,
	})
	return g
}

func (g *geminiRig) approve(ctx context.Context, request event.RequestOpened) event.Decision {
	tool := request.Tool
	call := strings.TrimSpace(tool.Name + " " + tool.Command + tool.URL + strings.Join(tool.Paths, " "))
	if strings.Contains(call, "undecided") {
		<-ctx.Done()
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.asked = append(g.asked, strings.ReplaceAll(call, g.Bed.Dir+"/", ""))
	if strings.Contains(call, "approved") {
		return event.AllowOnce
	}
	return event.Deny
}

func (g *geminiRig) wantAsked(want ...string) {
	g.t.Helper()
	g.mu.Lock()
	defer g.mu.Unlock()
	if diff := cmp.Diff(want, g.asked); diff != "" {
		g.t.Errorf("approvals asked for (-want +got):\n%s", diff)
	}
	g.asked = nil
}

func (g *geminiRig) begin(settings reins.Settings) *reins.Session {
	settings.Harness = "gemini"
	return g.Begin(settings)
}

// play has the model take the steps, and then finish.
func (g *geminiRig) play(s *reins.Session, steps ...reinstest.Step) rig.Outcome {
	g.t.Helper()
	g.Model.Script(append(steps, reinstest.Say("done"))...)
	return g.Ask(s, "go on")
}

// wantSent checks how often the model's latest request holds each text.
func (g *geminiRig) wantSent(times int, texts ...string) {
	g.t.Helper()
	for _, text := range texts {
		if got := g.LastRequest().Count(text); got != times {
			g.t.Errorf("the model got %q %d times, want %d", text, got, times)
		}
	}
}

func TestGeminiResumesInANewProcess(t *testing.T) {
	bed := geminiBed(t)
	bed.WriteFile("GEMINI.md", "native-rule")
	bed.WriteFile("AGENTS.md", "shared-rule")
	g := openGemini(t, bed, reins.Harness{})
	s := g.begin(reins.Settings{Instructions: "own-rule", Permission: reins.Auto})
	g.Model.Script(reinstest.Run("echo tool-$((6*7))"), reinstest.Think("pondering", "first-answer"), reinstest.Say("second-answer"))
	g.Ask(s, "first-prompt")

	o := g.Ask(g.Restart(s), "second-prompt")
	g.wantSent(1, "first-prompt", "tool-42", "first-answer", "second-prompt", "native-rule", "shared-rule", "own-rule")
	if !slices.ContainsFunc(g.LastRequest().Messages, func(m reinstest.Message) bool {
		return m.Role == "assistant" && strings.Contains(m.Text, "first-answer")
	}) {
		t.Error("the first turn came as a handover, not from the native session")
	}
	if strings.Contains(o.String(), "first-") || len(rig.All[event.ToolStarted](o)) > 0 {
		t.Errorf("the replay joined the second run\n%s", o)
	}
	want := event.Usage{
		Input: new(int64(reinstest.InputTokens)), CacheRead: new(int64(reinstest.CacheReadTokens)),
		Output: new(int64(reinstest.OutputTokens)),
	}
	if diff := cmp.Diff(want, o.Usage); diff != "" {
		t.Errorf("usage (-want +got):\n%s", diff)
	}
}

func TestGeminiStartsInParallelOnAFreshHome(t *testing.T) {
	g := openGemini(t, geminiBed(t), reins.Harness{})
	var runs []*reins.Run
	for i := range 3 {
		runs = append(runs, g.Submit(g.begin(reins.Settings{}), reins.Prompt{Text: fmt.Sprint("say word-", i)}))
	}
	for i, run := range runs {
		if o := g.Finish(run); o.Text != fmt.Sprint("word-", i) {
			t.Errorf("session %d:\n%s", i, o)
		}
	}
	// Each had a home of its own, and they must have agreed where sessions go.
	chats, _ := filepath.Glob(filepath.Join(g.Bed.Home, ".gemini", "tmp", "*", "chats"))
	if len(chats) != 1 {
		t.Errorf("sessions are in %q, want one folder", chats)
	}
}

// Gemini CLI drops some unfinished turns from its history and keeps others.
func TestGeminiHoldsEachUnfinishedTurnOnce(t *testing.T) {
	g := openGemini(t, geminiBed(t), reins.Harness{})
	s := g.begin(reins.Settings{Allow: []string{"shell:true", "shell:touch *", "shell:sleep *"}})
	g.play(s)

	g.Model.Script(reinstest.Run("true"), reinstest.Think("slow thinking here", "never").HoldUntil(nil))
	run := g.Submit(s, reins.Prompt{Text: "stopped-thinking"})
	rig.Await[event.ThoughtDelta](g.Rig, run)
	cancelRun(t, g.Rig, run)

	g.Model.Script(reinstest.Run("touch running; sleep 300"))
	run = g.Submit(s, reins.Prompt{Text: "stopped-working"})
	testbed.Await(t, "the command to start", func() bool { return g.Bed.Exists("running") })
	cancelRun(t, g.Rig, run)

	g.Model.Script(reinstest.Run("echo undecided"))
	run = g.Submit(s, reins.Prompt{Text: "stopped-asking"})
	rig.Await[event.RequestOpened](g.Rig, run)
	cancelRun(t, g.Rig, run)

	g.Model.Script(reinstest.Hang())
	waiting := len(g.Model.Requests()) + 1
	run = g.Submit(s, reins.Prompt{Text: "stopped-waiting"})
	if _, err := g.Model.Await(g.Ctx, waiting); err != nil {
		t.Fatal(err)
	}
	cancelRun(t, g.Rig, run)

	g.Model.Script(reinstest.Fail(400).Once(), reinstest.Run("true"), reinstest.Fail(400).Once())
	wantFailure(t, g.Do(s, reins.Prompt{Text: "failed-at-once"}), event.CodeError, "status 400")
	wantFailure(t, g.Do(s, reins.Prompt{Text: "failed-later"}), event.CodeError, "status 400")

	for range 2 {
		g.play(s)
		g.wantSent(1, "stopped-thinking", "stopped-working", "stopped-asking", "stopped-waiting", "failed-at-once", "failed-later")
		s = g.Restart(s)
	}
}

func TestGeminiFailuresHaveClasses(t *testing.T) {
	g := openGemini(t, geminiBed(t), reins.Harness{})
	s := g.begin(reins.Settings{})
	for _, test := range []struct {
		step reinstest.Step
		code event.Code
		text string
	}{
		{reinstest.Fail(429), event.CodeRateLimited, "status 429"},
		{reinstest.ContextFull(), event.CodeContextFull, "compact"},
		{reinstest.Fail(401), event.CodeNeedsLogin, "status 401"},
	} {
		g.Model.Script(test.step)
		before := len(g.Model.Requests())
		wantFailure(t, g.Do(s, reins.Prompt{Text: "try"}), test.code, test.text)
		if tries := len(g.Model.Requests()) - before; tries > 2 {
			t.Errorf("%s took %d tries", test.code, tries)
		}
		g.Model.Reset()
	}
	g.Model.Close()
	wantFailure(t, g.Do(s, reins.Prompt{Text: "try"}), event.CodeError, "cannot reach", "Check the network")
}

func TestGeminiRidesOutOneServerError(t *testing.T) {
	g := openGemini(t, geminiBed(t), reins.Harness{})
	o := g.play(g.begin(reins.Settings{}), reinstest.Fail(500).Once())
	if o.Text != "done" || len(rig.All[event.ThoughtDelta](o)) > 0 || !strings.Contains(o.String(), "retrying") {
		t.Errorf("want the answer, and the retry as progress\n%s", o)
	}
}

func TestGeminiTakesPromptsAsData(t *testing.T) {
	bed := geminiBed(t)
	bed.WriteFile("secret.txt", "secret-content")
	g := openGemini(t, bed, reins.Harness{})
	s := g.begin(reins.Settings{Permission: reins.ReadOnly})
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 1, 1))); err != nil {
		t.Fatal(err)
	}
	o := g.Do(s, reins.Prompt{Text: "look at @secret.txt", Attachments: []reins.Attachment{
		{Name: "dot.png", Data: picture.Bytes()}, {Name: "notes.txt", Data: []byte("attached-content")},
	}})
	if o.Err != nil {
		t.Fatal(o)
	}
	g.wantSent(0, "secret-content")
	g.wantSent(1, "attached-content", "look at @secret.txt")
	messages := g.LastRequest().Messages
	if images := messages[len(messages)-1].Images; len(images) != 1 || !bytes.Equal(images[0].Data, picture.Bytes()) {
		t.Errorf("images = %v, want the attached one", images)
	}

	// Gemini CLI would run these, and /init writes a file without asking.
	for _, text := range []string{"$init", "/ init"} {
		g.Ask(s, text)
		g.wantSent(1, text)
	}
	before := len(g.Model.Requests())
	wantFailure(t, g.Do(s, reins.Prompt{Text: "/init"}), event.CodeError, "read-only")
	if o := g.Ask(s, "/about"); !strings.Contains(o.Text, "Version") || len(g.Model.Requests()) != before {
		t.Errorf("/about was not run as a command\n%s", o)
	}
	if bed.Exists("GEMINI.md") {
		t.Error("a read-only session wrote GEMINI.md")
	}
}

func TestGeminiTakesItsSettingsAndChangesModel(t *testing.T) {
	bed := geminiBed(t)
	bed.WriteFile("AGENTS.md", "shared-rule")
	bed.Setenv("MY_KEY=endpoint-key", "GEMINI_API_KEY=own-key", "GEMINI_CLI_IN_SHELL=1")
	server := reinstest.NewServer()
	defer server.Close()
	g := openGemini(t, bed, reins.Harness{
		Model: "gemini-2.5-pro", Endpoint: reins.Endpoint{URL: server.URL, APIKeyEnv: "MY_KEY"},
		Options: map[string]any{"context.fileName": "AGENTS.md", "tools": map[string]any{"exclude": []any{"web_fetch"}}},
	})
	g.Model = server
	more := bed.Mkdir("more")
	s := g.begin(reins.Settings{AddDirs: []string{more}})
	g.play(s, reinstest.Read(bed.WriteFile(more+"/a.txt", "added-content")))
	g.wantSent(1, "shared-rule", "added-content")
	g.wantAsked()
	if r := g.LastRequest(); r.APIKey != "endpoint-key" || slices.Contains(r.Tools, "web_fetch") {
		t.Errorf("got key %q and tools %q", r.APIKey, r.Tools)
	}

	o := g.Do(s, reins.Prompt{Text: "say hi", Settings: reins.Settings{Model: "my-model"}})
	if got := g.LastRequest().Model; got != "my-model" || o.Events[len(o.Events)-1].Source.Model != got {
		t.Errorf("model = %q, want my-model\n%s", got, o)
	}
}

func TestGeminiChangesEffortWithinASession(t *testing.T) {
	g := openGemini(t, geminiBed(t), reins.Harness{})
	s := g.begin(reins.Settings{Model: "gemini-2.5-pro", Effort: "low"})
	if err := s.Warm(g.Ctx, reins.Settings{}); err != nil {
		t.Fatal(err)
	}
	testbed.Await(t, "the warm harness's commands", func() bool {
		commands, _ := s.Commands(g.Ctx)
		return len(commands) > 0
	})
	if o := g.Do(s, reins.Prompt{Text: "say first-answer", Settings: reins.Settings{Effort: "high"}}); o.Err != nil || o.Notices("session_lost") != "" {
		t.Fatalf("a change before the first prompt gave:\n%s", o)
	}
	if body := g.LastRequest().Body; !bytes.Contains(body, []byte(`"thinkingBudget":24576`)) {
		t.Errorf("Gemini 2.5 got no budget: %s", body[len(body)-200:])
	}
	wantFailure(t, g.Do(s, reins.Prompt{Text: "a", Settings: reins.Settings{Effort: "utmost"}}), event.CodeUnsupported, "low, medium, high")

	o := g.Do(s, reins.Prompt{Text: "say again", Settings: reins.Settings{Model: "gemini-3.5-flash", Effort: "low"}})
	if got := g.LastRequest().Effort; got != "low" || o.Text != "again" || len(rig.All[event.MessageCompleted](o)) != 1 {
		t.Errorf("effort = %q, want low, and no replay\n%s", got, o)
	}
	g.wantSent(1, "say first-answer")
}

func TestGeminiProbeNamesWhatPays(t *testing.T) {
	bed := geminiBed(t)
	about := acp.Gemini().Describe()
	got := acp.Gemini().Probe(t.Context(), bed.Harness(about.Command...))
	if got.State != driver.NeedsLogin || got.Fix != about.Login {
		t.Errorf("with no key: %+v", got)
	}
	bed.Setenv("GEMINI_API_KEY=stray")
	got = acp.Gemini().Probe(t.Context(), bed.Harness(about.Command...))
	if want := (driver.Status{State: driver.Ready, Version: about.Package.Version, Auth: "GEMINI_API_KEY"}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestGeminiPromptThatAHookBlocksFailsAndStaysUnsent(t *testing.T) {
	bed := geminiBed(t)
	hook := table{"type": "command", "command": "if grep -q PASS; then echo no secrets >&2; exit 2; fi"}
	writeSettings(t, bed, bed.Home, table{"hooks": table{"BeforeAgent": []table{{"hooks": []table{hook}}}}})
	g := openGemini(t, bed, reins.Harness{})
	s := g.begin(reins.Settings{})
	wantFailure(t, g.Do(s, reins.Prompt{Text: "my PASSWORD"}), event.CodeError, "hook")
	g.play(s)
	wantFailure(t, g.Do(s, reins.Prompt{Text: "my PASSWORD"}), event.CodeError, "hook")
	g.play(s)
	g.wantSent(0, "PASSWORD")
}
