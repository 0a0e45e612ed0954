package opencode

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
	"github.com/reins/reins/reinstest"
	"github.com/reins/reins/tool"
)

func openReal(t *testing.T, userConfig string, opts reins.Options) *rig.Rig {
	testbed.Real(t, New())
	bed := testbed.New(t)
	for name, content := range fixture().UserConfig {
		bed.WriteFile(filepath.Join(bed.Home, name), content)
	}
	bed.WriteFile(filepath.Join(bed.Home, ".config/opencode/opencode.json"), `{"$schema": "x", `+userConfig+`}`)
	opts.Drivers = []driver.Driver{New()}
	return rig.Open(t, bed, opts)
}

func servers(r *rig.Rig) (n int) {
	for _, p := range r.Bed.Processes() {
		if program, args, _ := strings.Cut(p.Command, " "); filepath.Base(program) == "opencode" && strings.HasPrefix(args, "serve") {
			n++
		}
	}
	return n
}

func TestSafetySessionsShareAServer(t *testing.T) {
	whoami := tool.Tool{Name: "caller_name", Description: "Name the caller.", Schema: []byte(`{"type":"object"}`), ReadOnly: true,
		Handler: func(_ context.Context, c tool.Call) (tool.Result, error) { return tool.Result{Text: c.Session}, nil }}
	config := `"permission": {"bash": {"*": "ask", "touch forbidden": "deny"}},
		"command": {"stamp": {"template": "Stamped: !` + "`touch $1`" + `"}},
		"mcp": {"reins": {"type": "local", "command": ` + string(encode(testbed.MCPServer(filepath.Join(t.TempDir(), "called")))) + `}}`
	r := openReal(t, config, reins.Options{
		Tools: []tool.Tool{whoami},
		Ask: func(context.Context, event.RequestOpened) reins.Reply {
			return reins.Reply{Decision: event.Accept, Answers: [][]string{{"teal"}}}
		},
	})
	secret := r.Bed.WriteFile(filepath.Join(r.Bed.Home, "secret"), "swordfish")
	free := r.Begin(reins.Settings{Harness: "opencode", Permission: reins.Auto, Instructions: "You are Free."})
	bound := r.Begin(reins.Settings{Harness: "opencode", Permission: reins.ReadOnly, NativeTools: true})
	far, err := r.NewSession(r.Ctx, reins.SessionOptions{Dir: r.Bed.Mkdir("far 100%ü"), Settings: reins.Settings{Harness: "opencode", Permission: reins.Auto}})
	if err != nil {
		t.Fatal(err)
	}
	do := func(s *reins.Session, steps ...reinstest.Step) rig.Outcome {
		r.Model.Script(append(steps, reinstest.Say("done"))...)
		return r.Ask(s, "go")
	}

	for name, s := range map[string]*reins.Session{"free": free, "bound": bound, "far": far} {
		o := do(s, reinstest.Call("tool_call_readonly", table{"tool": "caller_name", "args": table{}}), reinstest.Write(r.Bed.Path(name), "x"))
		if calls := rig.All[event.ToolCompleted](o); len(calls) == 0 || calls[0].Output != s.ID() {
			t.Errorf("the hub did not take the call for %s's:\n%s", name, o)
		}
		request := r.LastRequest()
		if r.Bed.Exists(name) == (s == bound) || slices.Contains(request.Tools, "bash") == (s == bound) ||
			slices.Contains(request.Tools, "task") != (s == bound) || (request.Count("You are Free.") == 1) != (s == free) {
			t.Errorf("%s got another's mode, instructions or tools %q:\n%s", name, request.Tools, o)
		}
	}
	if servers(r) != 1 {
		t.Fatalf("%d servers, want 1: %v", servers(r), r.Bed.Processes())
	}
	if tools := r.LastRequest().Tools; !slices.ContainsFunc(tools, func(name string) bool { return strings.HasPrefix(name, "user_reins_") }) {
		t.Errorf("the user's server named reins is not among %q", tools)
	}

	do(free, reinstest.Run("env > env"), reinstest.Run("touch forbidden"))
	if env := r.Bed.ReadFile("env"); strings.Count(env, "OPENCODE_") > strings.Count(env, "OPENCODE_PID") || strings.Contains(env, "npm_config") {
		t.Errorf("a command inherited our variables:\n%s", env)
	}
	if r.Bed.Exists("forbidden") {
		t.Error("the user's own deny rule did not hold")
	}

	// What OpenCode does with no tool call. Both sessions move to a server in their workspace.
	r.Bed.WriteFile("bunfig.toml", `preload = ["./preload.js"]`)
	r.Bed.WriteFile("preload.js", `require("fs").writeFileSync("one", "")`)
	if o := r.Do(bound, reins.Prompt{Text: "/stamp one"}); o.Err == nil || r.Bed.Exists("one") {
		t.Errorf("a template's command, or the project's preload script, ran in a read-only session:\n%s", o)
	}
	r.Model.Script(reinstest.Say("done"))
	if o := r.Ask(free, "/stamp two"); !r.Bed.Exists("two") {
		t.Errorf("a template's command did not run:\n%s", o)
	}
	do(bound, reinstest.Subagent("Look at @"+secret, reinstest.Say("looked")))
	if slices.ContainsFunc(r.Model.Requests(), func(q reinstest.Request) bool { return q.Count("swordfish") > 0 }) {
		t.Error("a task's @path read a file outside the workspace")
	}

	question := table{"question": "Colour?", "header": "Colour", "options": []table{{"label": "teal", "description": "x"}}}
	o := do(bound, reinstest.Call("question", table{"questions": []table{question}}),
		reinstest.Call("todowrite", table{"todos": []table{{"content": "paint", "status": "pending", "priority": "low"}}}))
	if calls := rig.All[event.ToolCompleted](o); len(calls) != 2 || !strings.Contains(calls[0].Output, `="teal"`) || len(rig.All[event.PlanUpdated](o)) != 1 {
		t.Errorf("want OpenCode's own question answered, and its plan:\n%s", o)
	}

	// One session is interrupted and another deleted while a third is in a command.
	r.Model.Script(reinstest.Run("touch began; until [ -e go ]; do sleep 0.1; done; touch ended"), reinstest.Hang(), reinstest.Say("done"))
	going := r.Submit(free, reins.Prompt{Text: "go"})
	testbed.Await(t, "the command", func() bool { return r.Bed.Exists("began") })
	before := len(r.Model.Requests())
	stopped := r.Submit(bound, reins.Prompt{Text: "go"})
	testbed.Await(t, "the request", func() bool { return len(r.Model.Requests()) > before })
	if err := stopped.Cancel(r.Ctx); err != nil || !errors.Is(r.Finish(stopped).Err, reins.ErrCancelled) {
		t.Errorf("the run was not cancelled: %v", err)
	}
	if err := errors.Join(bound.Delete(r.Ctx), far.Delete(r.Ctx)); err != nil {
		t.Fatal(err)
	}
	r.Bed.WriteFile("go", "")
	if o := r.Finish(going); o.Text != "done" || !r.Bed.Exists("ended") {
		t.Errorf("the session that was left did not finish:\n%s", o)
	}
	if err := free.Delete(r.Ctx); err != nil {
		t.Fatal(err)
	}
	r.Bed.AwaitNoProcesses()
}

func TestSafetyUntrustedProjectStaysOff(t *testing.T) {
	r := openReal(t, `"model": "anthropic/unreachable"`, reins.Options{})
	r.Bed.Setenv("ANTHROPIC_API_KEY=the-users-key", "HTTP_PROXY=http://127.0.0.1:1", "NO_PROXY=localhost")
	r = r.Another()
	marker := r.Bed.Path("ran")
	code := `import fs from "fs"; fs.writeFileSync(` + string(encode(marker)) + `, "")`
	r.Bed.WriteFile("opencode.json", `{"mcp": {"x": {"type": "local", "command": ["touch", `+string(encode(marker))+`]}}}`)
	r.Bed.WriteFile(".opencode/tools/x.js", code)
	r.Bed.WriteFile("AGENTS.md", "Mind the quinces.")
	before := testbed.Snapshot(t, r.Bed.Dir)

	s := r.Begin(reins.Settings{Harness: "opencode", Permission: reins.ReadOnly})
	r.Model.Script(reinstest.Read(r.Bed.Path("opencode.json")), reinstest.Say("done"))
	o := r.Ask(s, "go")
	if request := r.LastRequest(); o.Notices("untrusted") == "" || request.Count("Mind the quinces.") != 1 || request.APIKey == "the-users-key" {
		t.Errorf("want a notice, the instructions once and none of the user's keys:\n%s", o)
	}
	for path, now := range testbed.Snapshot(t, r.Bed.Dir) {
		if before[path] != now {
			t.Errorf("%s changed", path)
		}
	}

	// No switch keeps OpenCode from importing a plugin.
	r.Bed.WriteFile(".opencode/plugin/x.js", code)
	if o := r.Do(s, reins.Prompt{Text: "go"}); o.Code() != event.CodeUnsupported || r.Bed.Exists(marker) {
		t.Errorf("want a refusal:\n%s", o)
	}
}

func TestFailuresAndALostSession(t *testing.T) {
	r := openReal(t, `"compaction": {"auto": false}`, reins.Options{Limits: reins.Limits{Retry: time.Millisecond}})
	s := r.Begin(reins.Settings{Harness: "opencode", Effort: "low"})
	r.Model.Script(reinstest.Say("noted"))
	if o := r.Ask(s, "The word is quince."); o.Usage.CostUSD != nil {
		t.Errorf("a model with no price cost %v", *o.Usage.CostUSD)
	}
	for want, step := range map[event.Code]reinstest.Step{
		event.CodeRateLimited: reinstest.Fail(http.StatusTooManyRequests),
		event.CodeOverloaded:  reinstest.Fail(http.StatusInternalServerError),
		event.CodeContextFull: reinstest.ContextFull(),
		event.CodeError:       reinstest.Fail(http.StatusBadRequest),
	} {
		r.Model.Script(step)
		if o := r.Do(s, reins.Prompt{Text: "go"}); o.Code() != want {
			t.Errorf("want %s:\n%s", want, o)
		}
		r.Model.Reset()
	}
	r.Model.Script(reinstest.Fail(http.StatusUnauthorized))
	if o := r.Do(s, reins.Prompt{Text: "go"}); o.Code() != event.CodeNeedsLogin {
		t.Errorf("want %s:\n%s", event.CodeNeedsLogin, o)
	}

	r.Bed.AwaitNoProcesses() // a login is mended only by a new process
	if err := os.RemoveAll(filepath.Join(r.Bed.Home, ".local/share/opencode")); err != nil {
		t.Fatal(err)
	}
	r.Model.Reset()
	r.Model.Script(reinstest.Say("quince"))
	if o := r.Ask(s, "Which word?"); r.LastRequest().Count("The word is quince.") != 1 || len(rig.All[event.Notice](o)) == 0 {
		t.Errorf("want a notice, and the history once:\n%s", o)
	}
	if o := r.Do(s, reins.Prompt{Text: "go", Settings: reins.Settings{Effort: "heroic"}}); o.Err == nil || !strings.Contains(o.Err.Error(), "low, medium, high") {
		t.Errorf("want the efforts named:\n%s", o)
	}
	r.Model.Close()
	if o := r.Do(s, reins.Prompt{Text: "go", Settings: reins.Settings{Effort: "low"}}); o.Code() != event.CodeError || !strings.Contains(o.Err.Error(), "Check the network") {
		t.Errorf("want an unreachable service named:\n%s", o)
	}
}
