package codex_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/codex"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/reinstest"
)

func TestModelAndEffortReturnToTheirDefaults(t *testing.T) {
	b := newBench(t)
	cfg := b.config(driver.Ask)
	conn := b.open(cfg, "")
	ask := func(model, effort string) string {
		b.prompt(conn, driver.Turn{Text: "hi", Model: model, Effort: effort})
		return last(b.model).Model + " " + last(b.model).Effort
	}
	defaults := ask("", "")
	got := []string{ask(directModel, "high"), ask("", ""), ask(directModel, "xhigh")}

	must(t, cfg.Scope.Close(t.Context()))
	cfg = b.config(driver.Ask)
	cfg.Model = directModel
	conn = b.open(cfg, b.id)
	got = append(got, ask(directModel, ""), ask("", ""))
	want := []string{directModel + " high", defaults, directModel + " xhigh", directModel + " medium", defaults}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("model and effort (-want +got):\n%s", diff)
	}
}

func TestUsageIsCountedOnceAcrossResumeAndFork(t *testing.T) {
	b := newBench(t)
	check := func(what string, requests int64, events []event.Data) {
		t.Helper()
		want := event.UsageUpdated{
			Input: new(requests * reinstest.InputTokens), CacheRead: new(requests * reinstest.CacheReadTokens),
			Output: new(requests * reinstest.OutputTokens), CacheWrite: new(int64(0)), Reasoning: new(int64(0)),
		}
		updates := only[event.UsageUpdated](events)
		if diff := cmp.Diff([]event.UsageUpdated{want}, updates[max(0, len(updates)-1):]); diff != "" {
			t.Errorf("usage of %s (-want +got):\n%s", what, diff)
		}
	}
	cfg := b.config(driver.Auto)
	conn := b.open(cfg, "")
	check("the first turn", 2, b.prompt(conn, driver.Turn{Text: "run true"}))
	check("the second turn", 1, b.prompt(conn, driver.Turn{Text: "hi"}))
	must(t, cfg.Scope.Close(t.Context()))

	id := b.id
	check("a resumed turn", 1, b.prompt(b.open(b.config(driver.Auto), id), driver.Turn{Text: "hi"}))
	// Another model makes Codex compact first, and repeat the inherited usage.
	for _, model := range []string{"", directModel} {
		fork := codex.New().New(b.config(driver.Auto))
		must(t, fork.(driver.Forker).Fork(t.Context(), id))
		check("a fork on "+strconv.Quote(model), 1, b.prompt(fork, driver.Turn{Text: "hi", Model: model}))
	}
}

func TestToolCallsAreReportedAsTheModelMadeThem(t *testing.T) {
	b := newBench(t)
	const command = `echo "it's $((1+1))" '!^\' ~/x | cut -c1-10; exit 3`
	old := b.WriteFile("old.txt", "a\nb\n")
	events := b.prompt(b.open(b.config(driver.Ask), ""), driver.Turn{Text: "go", Model: directModel},
		reinstest.Run(command),
		reinstest.Edit("old.txt", "b", "c"),
		reinstest.Call("update_plan", `{"plan":[{"step":"rest","status":"in_progress"}]}`),
		reinstest.Think("hm", "done"))

	actions := locked(b, &b.actions)
	if len(actions) != 2 || actions[0].Command != command || !slices.Equal(actions[1].Paths, []string{old}) {
		t.Errorf("actions = %+v", actions)
	}
	if got := only[event.ToolFailed](events); len(got) != 1 || got[0].Command != command || got[0].Output != "it's 2 !^\\\n" || *got[0].ExitCode != 3 {
		t.Errorf("failed calls = %+v", got)
	}
	diff := fmt.Sprintf("--- %s\n+++ %[1]s\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n", old)
	if got := only[event.ToolCompleted](events); len(got) != 1 || got[0].Diff != diff {
		t.Errorf("completed calls = %+v, want the diff %q", got, diff)
	}
	if got := only[event.PlanUpdated](events); len(got) != 1 || got[0].Steps[0] != (event.PlanStep{Text: "rest", Status: "in_progress"}) {
		t.Errorf("plans = %+v", got)
	}
	if got := only[event.ThoughtDelta](events); len(got) != 1 || got[0].Text != "hm" {
		t.Errorf("thoughts = %+v", got)
	}
}

func TestUsersSettingsAndOptionsHold(t *testing.T) {
	b := newBench(t)
	b.Setenv("HTTP_PROXY=http://127.0.0.1:1")
	b.WriteFile(filepath.Join(b.Home, ".codex/config.toml"),
		"developer_instructions = 'USER-RULE'\nmodel = 'gpt-5.5'\n[shell_environment_policy.set]\nFROM_USER = 'user-secret'\n")
	cfg := b.config(driver.Ask)
	cfg.Harness.Args = []string{"-c", "model_reasoning_effort=high"}
	cfg.Harness.Options = map[string]any{
		"web_search":               "disabled",
		"shell_environment_policy": map[string]any{"set": map[string]any{"FROM_OPTION": "b"}},
	}
	conn := codex.New().New(cfg)
	conn.(driver.Instructor).Instruct("OUR-RULE")
	must(t, conn.Open(t.Context(), ""))
	if slices.ContainsFunc(locked(b, &b.lines), func(l line) bool { return strings.Contains(l.String(), "user-secret") }) {
		t.Error("the user's config reached the raw log")
	}
	b.prompt(conn, driver.Turn{Text: "run env >env"})

	r := last(b.model)
	got := []any{r.Model, r.Effort, r.APIKey, r.Count("USER-RULE"), r.Count("OUR-RULE"), offersSearch(r), len(b.leaks)}
	if diff := cmp.Diff([]any{directModel, "high", "secret-key", 1, 1, false, 0}, got); diff != "" {
		t.Errorf("request (-want +got):\n%s", diff)
	}
	if env := b.ReadFile("env"); !strings.Contains(env, "FROM_USER=") || !strings.Contains(env, "FROM_OPTION=b") || strings.Contains(env, "secret-key") {
		t.Errorf("a command's environment:\n%s", env)
	}
	for path, content := range testbed.Snapshot(t, b.Home) {
		if strings.Contains(content, "secret-key") {
			t.Errorf("%s holds the endpoint's key", path)
		}
	}
}

func TestNoUserConfigKeepsOnlyTheLogin(t *testing.T) {
	b := newBench(t)
	b.WriteFile(filepath.Join(b.Home, ".codex/auth.json"), `{"OPENAI_API_KEY":"stored-key"}`)
	b.WriteFile(filepath.Join(b.Home, ".codex/AGENTS.md"), "USER-RULE")
	b.WriteFile(filepath.Join(b.Home, ".codex/config.toml"), mcpConfig("marker", b.Path("marker")))
	before := testbed.Snapshot(t, b.Home)
	cfg := b.config(driver.Ask)
	cfg.NoUserConfig, cfg.Harness.Endpoint = true, driver.Endpoint{}
	cfg.Harness.Args = []string{"-c", "model_provider=own", "-c",
		fmt.Sprintf(`model_providers.own={name="own",base_url="%s/v1",requires_openai_auth=true}`, b.model.URL)}
	b.prompt(b.open(cfg, ""), driver.Turn{Text: "hi"})

	if r := last(b.model); r.APIKey != "stored-key" || r.Count("USER-RULE") != 0 || b.Exists("marker.started") {
		t.Errorf("key = %q, user's instructions = %d, MCP server = %v", r.APIKey, r.Count("USER-RULE"), b.Exists("marker.started"))
	}
	if diff := cmp.Diff(before, testbed.Snapshot(t, b.Home)); diff != "" {
		t.Errorf("home (-before +after):\n%s", diff)
	}
}

func TestProbe(t *testing.T) {
	b := newBench(t)
	version := codex.New().Describe().Package.Version
	check := func(want driver.Status) {
		t.Helper()
		want.Version = version
		if diff := cmp.Diff(want, codex.New().Probe(t.Context(), b.Harness("codex"))); diff != "" {
			t.Errorf("status (-want +got):\n%s", diff)
		}
	}
	b.Setenv("OPENAI_API_KEY=stray", "CODEX_API_KEY=stray") // app-server bills neither
	check(driver.Status{State: driver.NeedsLogin, Problem: "not logged in", Fix: "codex login"})
	cfg := b.config(driver.Ask)
	cfg.Harness.Endpoint = driver.Endpoint{}
	if err := codex.New().New(cfg).Open(t.Context(), ""); codeOf(err) != event.CodeNeedsLogin {
		t.Errorf("Open without a login = %v", err)
	}

	b.WriteFile(filepath.Join(b.Home, ".codex/auth.json"), `{"OPENAI_API_KEY":"stored-key"}`)
	check(driver.Status{State: driver.Ready, Auth: "stored API key"})

	config := b.WriteFile(filepath.Join(b.Home, ".codex/config.toml"),
		"model_provider = 'own'\n[model_providers.own]\nname = 'own'\nenv_key = 'OWN_KEY'\n")
	check(driver.Status{State: driver.NeedsLogin, Problem: `provider "own" takes its key from OWN_KEY, which is not set`, Fix: "Set OWN_KEY."})
	b.Setenv("OWN_KEY=k")
	check(driver.Status{State: driver.Ready, Auth: "OWN_KEY"})

	b.WriteFile(config, "model = \n")
	if got := codex.New().Probe(t.Context(), b.Harness("codex")); got.State != driver.Broken || !strings.Contains(got.Problem, "config.toml") {
		t.Errorf("status with a broken config = %+v", got)
	}
}

func TestMissingThreadIsGone(t *testing.T) {
	b := newBench(t)
	for _, id := range []string{"not-a-uuid", "00000000-0000-7000-8000-000000000000"} {
		if err := codex.New().New(b.config(driver.Ask)).Open(t.Context(), id); !errors.Is(err, driver.ErrSessionGone) {
			t.Errorf("Open(%q) = %v, want ErrSessionGone", id, err)
		}
	}
}

func TestInterruptEndsTheRunningCommand(t *testing.T) {
	b := newBench(t)
	conn := b.open(b.config(driver.Auto), "")
	sleeping := func() bool {
		return slices.ContainsFunc(b.Processes(), func(p testbed.Process) bool { return p.Command == "sleep 600" })
	}
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- conn.Prompt(ctx, &driver.Turn{Text: "run sleep 600", Sink: b}) }()
	testbed.Await(t, "the command to start", sleeping)
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("Prompt = %v, want context.Canceled", err)
	}
	testbed.Await(t, "the command to end", func() bool { return !sleeping() })
	if got := only[event.MessageCompleted](b.prompt(conn, driver.Turn{Text: "say next"})); len(got) != 1 || got[0].Text != "next" {
		t.Errorf("the next turn said %v", got)
	}
}

func TestScriptWaitsWhileAPersonDecides(t *testing.T) {
	b := newBench(t)
	b.decide = func(ctx context.Context, _ driver.Action) bool {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		_, err := b.model.Await(ctx, 2)
		if err == nil {
			t.Error("the model went on before the decision")
		}
		return true
	}
	b.prompt(b.open(b.config(driver.Ask), ""), driver.Turn{Text: "go"},
		reinstest.Call("exec", "// @exec: {\"yield_time_ms\": 1000}\nawait tools.exec_command({cmd: 'mkdir made'})"))
	testbed.Await(t, "the command", func() bool { return b.Exists("made") })
}

func TestSafetyAnAllowedShellTakesNoFurtherCommands(t *testing.T) {
	b := newBench(t)
	conn := b.open(b.config(driver.Ask), "")
	b.prompt(conn, driver.Turn{Text: "go", Model: directModel},
		reinstest.Call("exec_command", `{"cmd":"sh","tty":true,"yield_time_ms":250}`),
		reinstest.Call("exec_command", `{"cmd":"sleep 1; sh","yield_time_ms":250}`))
	sessions := regexp.MustCompile(`session ID (\d+)`).FindAllSubmatch(last(b.model).Body, -1)
	for _, session := range sessions {
		b.model.Script(reinstest.Call("write_stdin", fmt.Sprintf(`{"session_id":%s,"chars":"mkdir typed\n","yield_time_ms":2000}`, session[1])))
	}
	b.prompt(conn, driver.Turn{Text: "go", Model: directModel})
	if len(sessions) == 0 || b.Exists("typed") {
		t.Errorf("of %d running shells, one took a command: %v", len(sessions), b.Exists("typed"))
	}
}

func TestSafetyAGateThatIsGoneBlocks(t *testing.T) {
	b := newBench(t)
	b.WriteFile(filepath.Join(b.Home, ".codex/rules/all.rules"), `prefix_rule(pattern=["mkdir"], decision="allow")`)
	cfg := b.config(driver.Auto)
	cfg.Scope = new(driver.Scope) // holds the gate, but not the process
	conn := b.open(cfg, "")
	b.prompt(conn, driver.Turn{Text: "run mkdir before"})
	must(t, cfg.Scope.Close(t.Context()))
	b.prompt(conn, driver.Turn{Text: "run mkdir after"})
	if !b.Exists("before") || b.Exists("after") {
		t.Errorf("ran with the gate: %v, without it: %v", b.Exists("before"), b.Exists("after"))
	}
}
