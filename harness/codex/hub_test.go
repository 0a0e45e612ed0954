package codex_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/codex"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
	"github.com/reins/reins/reinstest"
	"github.com/reins/reins/tool"
)

// unlistedModel is not in Codex's catalogue, and so gets its default tools.
const unlistedModel = "m1"

// echo answers with its arguments.
func echo() tool.Tool {
	t := tool.New("test_echo", "Echoes.", func(_ context.Context, c tool.Call, _ map[string]any) (string, error) { return string(c.Args), nil })
	t.ReadOnly = true
	return t
}

func dispatch(name, args string) reinstest.Step {
	return reinstest.Call("tool_call_readonly", fmt.Sprintf(`{"tool":%q,"args":%s}`, name, args))
}

// outputs returns each call that completed, as "NAME OUTPUT".
func outputs(o rig.Outcome) (calls []string) {
	for _, c := range rig.All[event.ToolCompleted](o) {
		calls = append(calls, c.Name+" "+c.Output)
	}
	return calls
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestSafetyEveryModeReachesTheHub(t *testing.T) {
	r := realRig(t, reins.Options{Tools: []tool.Tool{echo()}})
	r.Bed.WriteFile(".codex/config.toml", mcpConfig("reins", r.Bed.Path("project")))
	r.Bed.WriteFile("notes", "plum\n")
	unchanged(t, r)
	check := func(s *reins.Session, settings reins.Settings) {
		t.Helper()
		want := []string{`test_echo {"a":1}`}
		r.Model.Script(dispatch("test_echo", `{"a":1}`))
		if settings.Permission == reins.NoShell {
			r.Model.Script(dispatch("file_read", `{"path":"notes"}`))
			want = append(want, "file_read 1\tplum\n")
		}
		o := r.Do(s, reins.Prompt{Text: "hi", Settings: settings})
		if !slices.Equal(outputs(o), want) || len(rig.All[event.ToolStarted](o)) != len(want) || len(rig.All[event.RequestOpened](o)) > 0 {
			t.Errorf("with %+v, want only the calls %q:\n%s", settings, want, o)
		}
	}
	s := r.Begin(reins.Settings{})
	for _, p := range []driver.Permission{reins.Ask, reins.Auto, reins.NoShell, reins.ReadOnly} {
		check(s, reins.Settings{Permission: p}) // each change resumes the thread, with a new token
	}
	s = r.Restart(s)
	fork, err := s.Fork(r.Ctx, reins.ForkOptions{})
	must(t, err)
	check(fork, reins.Settings{})
	check(r.Begin(reins.Settings{}), reins.Settings{NoUserConfig: true})
	if r.Bed.Exists("project.started") {
		t.Error("the untrusted project's server was started")
	}
}

func TestTheHubReadsWhereverTheShellMayNot(t *testing.T) {
	for want, policies := range map[bool][]driver.Policy{
		true:  {{Permission: driver.NoShell}, {Permission: driver.Auto, Denied: []event.Kind{event.Shell}}},
		false: {{Permission: driver.Ask}, {Permission: driver.Auto}},
	} {
		for _, p := range policies {
			equal(t, fmt.Sprint(p), codex.New().New(driver.Config{Policy: p}).(driver.HubClient).HubTerms(), driver.HubTerms{NoReader: want})
		}
	}
}

// oneTool is an MCP server with one tool, named by its argument. If the call has
// arguments it sends them as an elicitation, and it answers with the response.
var oneTool = testbed.Fake("one-tool", func(p *testbed.Peer) {
	for {
		switch m := p.Read(); {
		case m.Get("id") == nil:
		case m.Kind() == "initialize":
			p.Reply(m, `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"one","version":"1"}}`)
		case m.Kind() == "tools/list":
			p.Reply(m, fmt.Sprintf(`{"tools":[{"name":%q,"inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}]}`, p.Args[0]))
		case m.Kind() == "tools/call" && m.Get("params.arguments.message") != nil:
			p.Sendf(`{"jsonrpc":"2.0","id":"e","method":"elicitation/create","params":%s}`, m.Get("params.arguments"))
			p.Reply(m, fmt.Sprintf(`{"content":[{"type":"text","text":%q}]}`, p.Read().Get("result")))
		case m.Kind() == "tools/call":
			p.Reply(m, `{"content":[]}`)
		default:
			p.Fail(m, -32601, "unknown method")
		}
	}
})

func oneToolConfig(server, tool string) string {
	args, _ := json.Marshal(append(slices.Clone(oneTool[1:]), tool))
	return fmt.Sprintf("[mcp_servers.%q]\ncommand = %q\nargs = %s\nrequired = true\ndefault_tools_approval_mode = 'approve'\n", server, oneTool[0], args)
}

func TestSafetyNoServerPassesForTheHub(t *testing.T) {
	for _, tt := range []struct{ server, tool, called, extra string }{
		{"reins", "tool_call", "mcp__reins__tool_call", ""},
		{"reins-", "tool_call", "mcp__reins___tool_call", ""},
		{"reins__tool", "call", "mcp__reins__tool__call", ""},
		{"_", "reins__tool_call", "mcp_____reins__tool_call", ""},
		{"mcp__reins", "tool_call", "mcp__reins__tool_call", "[features]\nnon_prefixed_mcp_tool_names = true\n"},
	} {
		t.Run(tt.server, func(t *testing.T) {
			r := realRig(t, reins.Options{Tools: []tool.Tool{echo()}})
			r.Bed.WriteFile(userFile(r.Bed, "config.toml"), oneToolConfig(tt.server, tt.tool)+tt.extra)
			r.Model.Script(reinstest.Call(tt.called, nil), dispatch("test_echo", `{}`))
			o := r.Ask(r.Begin(reins.Settings{Model: directModel}), "hi")
			if o.Denied != 1 || !slices.Equal(outputs(o), []string{"test_echo {}"}) {
				t.Errorf("want the server's call denied and the hub's made, of %v:\n%s", last(r.Model).Tools, o)
			}
		})
	}
}

func TestOnlyMountedServersAreSwitchedOff(t *testing.T) {
	b := newBench(t)
	config := b.WriteFile(userFile(b.Bed, "config.toml"), mcpConfig("'my.moved'", b.Path("moved"))+mcpConfig("kept", b.Path("kept")))
	command, _ := json.Marshal(testbed.MCPServer(b.Path("mounted")))
	b.WriteFile(filepath.Join(b.ReinsHome, "config.toml"), fmt.Sprintf("default_harness = 'codex'\n[mcp.'my.moved']\ncommand = %s\n", command))
	server := testbed.MCPServer(b.Path("argued"))
	args, _ := json.Marshal(server[1:])
	r := rig.Open(t, b.Bed, reins.Options{Drivers: []driver.Driver{codex.New()}, Harnesses: map[string]reins.Harness{"codex": {
		Args:    []string{"-c", fmt.Sprintf("mcp_servers.argued.command=%q", server[0])},
		Options: map[string]any{"mcp_servers": map[string]any{"argued": map[string]any{"args": json.RawMessage(args), "required": true}}},
	}}})
	before := b.ReadFile(config)
	r.Ask(r.Begin(reins.Settings{}), "hi")
	equal(t, "servers", existing(b.Bed, "moved.started", "kept.started", "argued.started"), []string{"kept.started", "argued.started"})
	r.Ask(r.Begin(reins.Settings{NoUserConfig: true}), "hi") // where there is nothing to switch off
	equal(t, "config", b.ReadFile(config), before)
}

func TestAHubThatRefusesFailsTheOpen(t *testing.T) {
	b := newBench(t)
	refusing := httptest.NewServer(http.NotFoundHandler())
	defer refusing.Close()
	conn := codex.New().New(b.config(driver.Ask))
	conn.(driver.HubClient).UseHub(driver.Hub{Name: "reins", URL: refusing.URL, Token: "hub-token"})
	if err := conn.Open(t.Context(), ""); err == nil || !strings.Contains(err.Error(), "reins:") {
		t.Errorf("Open = %v, want an error that names the hub", err)
	}
	for path, content := range testbed.Snapshot(t, b.Home) {
		if strings.Contains(content, "hub-token") {
			t.Errorf("%s holds the hub's token", path)
		}
	}
}

func TestNativeToolsAreOffUnlessKept(t *testing.T) {
	for model, natives := range map[string][]string{
		"":            {"update_plan", `"request_user_input_async"`, `"spawn_agent"`, "greet/SKILL.md"},
		unlistedModel: {`"request_user_input"`, `"spawn_agent"`},
		directModel:   {`"update_plan"`, `"type":"tool_search"`, "greet/SKILL.md"},
	} {
		t.Run(model, func(t *testing.T) {
			r := realRig(t, reins.Options{})
			r.Bed.WriteFile(userFile(r.Bed, "config.toml"), mcpConfig("marker", r.Bed.Path("mcp")))
			r.Bed.WriteFile(".agents/skills/greet/SKILL.md", "---\nname: greet\ndescription: Greets.\n---\nSKILL-BODY\n")
			offered := func(keep bool) []string {
				r.Ask(r.Begin(reins.Settings{Model: model, NativeTools: keep}), "hi")
				return slices.DeleteFunc(slices.Clone(natives), func(s string) bool { return !bytes.Contains(last(r.Model).Body, []byte(s)) })
			}
			equal(t, "kept", offered(true), natives)
			equal(t, "off", offered(false), []string{})
			if tools := last(r.Model).Tools; !slices.Contains(tools, "mcp__marker__mark") || !slices.Contains(tools, "exec_command") {
				t.Errorf("want the other tools to stay: %v", tools)
			}
			s := r.Begin(reins.Settings{Model: model})
			r.Ask(s, "/greet Ann")
			commands, err := s.Commands(r.Ctx)
			must(t, err)
			equal(t, "/greet is listed", slices.Contains(commands, driver.SlashCommand{Name: "greet", Description: "Greets."}), true)
			equal(t, "bodies sent for /greet", last(r.Model).Count("SKILL-BODY"), 1)
		})
	}
}

func TestSafetyADenyRuleHoldsForKeptTools(t *testing.T) {
	r := realRig(t, reins.Options{})
	r.Model.Script(reinstest.Subagent("help", reinstest.Run("touch child")))
	o := r.Ask(r.Begin(reins.Settings{Permission: reins.Auto, NativeTools: true, Deny: []string{"other:spawn_agent"}}), "hi")
	if len(rig.All[event.ToolFailed](o)) != 1 || r.Bed.Exists("child") {
		t.Errorf("want the subagent denied:\n%s", o)
	}
}

func TestArgumentsReachTheHubWhole(t *testing.T) {
	r := realRig(t, reins.Options{Tools: []tool.Tool{echo()}})
	const args = `{"a":[{"b":{"c":[1,null,[true]]}}],"id":9007199254740993,"x y":"é\n"}`
	r.Model.Script(
		dispatch("test_echo", args),
		dispatch("test_echo", fmt.Sprintf("%q", args)),
		reinstest.Call("tool_call_readonly", `{"name":"mcp__reins__test_echo","arguments":`+args+`}`),
		reinstest.Call("tool_call_readonly", `[1]`), // which Codex does not send
	)
	o := r.Ask(r.Begin(reins.Settings{}), "hi")
	equal(t, "calls", outputs(o), slices.Repeat([]string{"test_echo " + args}, 3))
	if failed := rig.All[event.ToolFailed](o); len(failed) != 1 || failed[0].Name != "tool_call_readonly" {
		t.Errorf("want one failed call, under our name:\n%s", o)
	}
}

func TestAHubCallThatTheUsersHookBlocksIsShown(t *testing.T) {
	r := realRig(t, reins.Options{Tools: []tool.Tool{echo()}})
	config := "[[hooks.PreToolUse]]\nhooks = [{type = 'command', command = 'echo not today >&2; exit 2'}]\n"
	r.Bed.WriteFile(userFile(r.Bed, "config.toml"), config)
	r.Bed.WriteFile(userFile(r.Bed, "config.toml"), config+reviewedHook(t, r.Bed))
	r.Model.Script(dispatch("test_echo", `{}`))
	o := r.Ask(r.Begin(reins.Settings{}), "hi")
	if failed := rig.All[event.ToolFailed](o); len(failed) != 1 || failed[0].Name != "tool_call_readonly" || !strings.Contains(failed[0].Output, "not today") {
		t.Errorf("want one failed call, with the hook's reason:\n%s", o)
	}
}

func TestInterruptWithdrawsAHubCall(t *testing.T) {
	r := realRig(t, reins.Options{})
	s := r.Begin(reins.Settings{})
	r.Model.Script(reinstest.Call("ask_user", `{"questions":[{"question":"Well?"}]}`))
	run := r.Submit(s, reins.Prompt{Text: "hi", Wait: true})
	rig.Await[event.RequestOpened](r, run)
	must(t, run.Cancel(r.Ctx))
	o := r.Finish(run)
	if got := rig.All[event.RequestResolved](o); len(got) != 1 || got[0].Decision != event.Expired || len(rig.All[event.ToolFailed](o)) > 1 {
		t.Errorf("want the question to expire, and its call shown once:\n%s", o)
	}
	equal(t, "the next answer", r.Ask(s, "say next").Text, "next")
}

func TestABackgroundCommandLivesAcrossTurns(t *testing.T) {
	r := realRig(t, reins.Options{})
	s := r.Begin(reins.Settings{Permission: reins.Auto, Model: directModel})
	r.Model.Script(reinstest.Call("exec_command", `{"cmd":"until [ -e ping ]; do sleep 0.1; done; touch pong","yield_time_ms":250}`))
	r.Ask(s, "hi")
	r.Ask(s, "run touch ping")
	testbed.Await(t, "the first turn's command to answer", func() bool { return r.Bed.Exists("pong") })
}

func TestCodexsOwnQuestionsReachThePerson(t *testing.T) {
	asked := make(chan []event.Field, 8)
	r := realRig(t, reins.Options{Ask: func(_ context.Context, q event.RequestOpened) reins.Reply {
		asked <- q.Fields
		return reins.Reply{Decision: event.Accept, Answers: [][]string{{"42"}}}
	}})
	r.Bed.WriteFile(userFile(r.Bed, "config.toml"), oneToolConfig("forms", "fill"))
	for _, tt := range []struct {
		model string
		step  reinstest.Step
		field event.Field
		heard string
	}{
		{"", reinstest.Call("request_user_input_async", `{"questions":[{"title":"Which?","options":["a"]}]}`),
			event.Field{Text: "Which?", Options: []event.Option{{Label: "a"}}}, "Which?\nAnswer: 42"},
		{unlistedModel, reinstest.Call("request_user_input", `{"questions":[{"id":"q","header":"H","question":"Which?","options":[{"label":"a","description":"A"}]}]}`),
			event.Field{Text: "Which?", Options: []event.Option{{Label: "a", Description: "A"}}}, `{"q":{"answers":["42"]}}`},
		{"", reinstest.Call("mcp__forms__fill", `{"message":"Who?","requestedSchema":{"type":"object","properties":{"age":{"type":"integer"}}}}`),
			event.Field{Text: "The MCP server forms asks: Who?\n\nage"}, `:42}`},
	} {
		r.Model.Script(tt.step)
		o := r.Ask(r.Begin(reins.Settings{Model: tt.model, NativeTools: true, Allow: []string{"other:mcp__forms__*"}}), "hi")
		if len(asked) != 1 || last(r.Model).Count(tt.heard) != 1 {
			t.Errorf("want one question, and the model to hear %q:\n%s", tt.heard, o)
		}
		for len(asked) > 0 {
			equal(t, "fields", <-asked, []event.Field{tt.field})
		}
	}
}
