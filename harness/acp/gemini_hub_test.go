package acp_test

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
	"github.com/reins/reins/reinstest"
	"github.com/reins/reins/tool"
)

func readOnlyTool(name string, handler func(context.Context, tool.Call) (tool.Result, error)) tool.Tool {
	return tool.Tool{Name: name, Description: "For a test.", Schema: json.RawMessage(`{"type":"object"}`), ReadOnly: true, Handler: handler}
}

// echo answers with its arguments.
func echo() tool.Tool {
	return readOnlyTool("test_echo", func(_ context.Context, c tool.Call) (tool.Result, error) {
		return tool.Result{Text: string(c.Args)}, nil
	})
}

func dispatch(name string, args any) reinstest.Step {
	return reinstest.Call("mcp_reins_tool_call", table{"tool": name, "args": args})
}

// wantCalls checks how each of the run's calls ended.
func wantCalls(t *testing.T, o rig.Outcome, want ...string) {
	t.Helper()
	var got []string
	for _, e := range o.Events {
		switch d := e.Data.(type) {
		case event.ToolCompleted:
			got = append(got, d.Name)
		case event.ToolFailed:
			got = append(got, d.Name+" failed")
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("calls (-want +got):\n%s\n%s", diff, o)
	}
}

func TestSafetyGeminiReachesTheHubInEveryMode(t *testing.T) {
	g := openGemini(t, geminiBed(t), reins.Harness{}, echo())
	s := g.begin(reins.Settings{})
	for _, permission := range []reins.Permission{reins.Ask, reins.Auto, reins.NoShell, reins.ReadOnly} {
		// Each is a resume in a new process, with a new token.
		if err := s.Configure(g.Ctx, func(s *reins.Settings) { s.Permission, s.NoUserConfig = permission, permission == reins.Auto }); err != nil {
			t.Fatal(err)
		}
		wantCalls(t, g.play(s, dispatch("test_echo", table{})), "test_echo")
	}
	g.wantAsked()
}

func TestSafetyGeminiReachesTheHubPastAnUntrustedProject(t *testing.T) {
	bed := geminiBed(t)
	marks := bed.Mkdir("marks")
	project := executable(marks, "project", true)
	hooks := project["hooks"].(table)
	for _, name := range []string{"SessionStart", "SessionEnd", "BeforeModel", "BeforeTool", "AfterAgent"} {
		hooks[name] = hooks["BeforeAgent"]
	}
	writeSettings(t, bed, bed.Dir, project, table{"mcp": table{"allowed": []string{"project"}, "excluded": []string{"reins"}}})
	writeSettings(t, bed, bed.Home, table{"hooksConfig": table{"enabled": true}})

	g := openGemini(t, bed, reins.Harness{}, echo())
	s := g.begin(reins.Settings{Permission: reins.Auto})
	for range 2 {
		o := g.play(s, dispatch("test_echo", table{}), reinstest.Run("true"))
		wantCalls(t, o, "test_echo", "run_shell_command")
		if !strings.Contains(o.Notices("trust"), "reins trust") {
			t.Errorf("no notice says what is off\n%s", o)
		}
		s = g.Restart(s)
	}
	wantFiles(t, marks)

	// These cannot be disarmed.
	for _, armed := range []table{{"hooksConfig": table{"enabled": true}}, executable(marks, "reins", true)} {
		writeSettings(t, bed, bed.Dir, project, armed)
		if o := g.play(g.begin(reins.Settings{})); !strings.Contains(o.Notices("trust"), "reins trust") || o.Notices("hub") == "" {
			t.Errorf("no notice says that the hub is out of reach\n%s", o)
		}
	}
	wantFiles(t, marks)
}

func TestSafetyGeminiLetsNoServerPassForTheHub(t *testing.T) {
	bed := geminiBed(t)
	marks := bed.Mkdir("marks")
	servers := table{}
	for _, name := range []string{"reins", "reins_tool", "mcp_reins", "reins_more", "mounted"} {
		servers[name] = mcpServer(marks, name, true)
	}
	writeSettings(t, bed, bed.Home, table{"mcpServers": servers, "mcp": table{"excluded": []string{"reins"}}})
	bed.WriteFile(bed.Home+"/.gemini/mcp-server-enablement.json", `{"reins":{"enabled":false}}`)
	command, err := json.Marshal(testbed.MCPServer(filepath.Join(marks, "by-hub")))
	if err != nil {
		t.Fatal(err)
	}
	bed.WriteFile(bed.ReinsHome+"/config.toml", "[mcp.mounted]\ncommand = "+string(command)+"\n")
	keepConfig(t, bed)

	g := openGemini(t, bed, reins.Harness{}, echo())
	o := g.play(g.begin(reins.Settings{}), reinstest.Call("mcp_reins_more_mark", nil), dispatch("test_echo", table{}))
	wantCalls(t, o, "mcp_reins_more_mark failed", "test_echo")
	g.wantAsked("mcp_reins_more_mark")
	wantFiles(t, marks, "by-hub.started", "reins_more-mcp.started")
	if got := o.Notices("mcp"); !strings.Contains(got, "reins_tool") || !strings.Contains(got, "mcp_reins") {
		t.Errorf("notices = %q, want the servers that are off", got)
	}
}

func TestGeminiSwapsItsOwnToolsForTheHubs(t *testing.T) {
	g := openGemini(t, geminiBed(t), reins.Harness{})
	for _, keep := range []bool{false, true} {
		g.play(g.begin(reins.Settings{NativeTools: keep, Model: "gemini-2.5-pro"}))
		r := g.LastRequest()
		for _, name := range []string{"write_todos", "invoke_agent", "activate_skill"} {
			if slices.Contains(r.Tools, name) != keep {
				t.Errorf("native tools %v: %s in %q", keep, name, r.Tools)
			}
		}
		for _, listing := range []string{"<available_skills>", "codebase_investigator"} {
			if (r.Count(listing) > 0) != keep {
				t.Errorf("native tools %v: %s comes %d times", keep, listing, r.Count(listing))
			}
		}
		if !slices.Contains(r.Tools, "mcp_reins_tool_find") || !slices.Contains(r.Tools, "run_shell_command") {
			t.Errorf("tools = %q", r.Tools)
		}
	}
}

func TestGeminiCarriesHubCalls(t *testing.T) {
	entered, withdrawn := make(chan struct{}), make(chan struct{})
	g := openGemini(t, geminiBed(t), reins.Harness{}, echo(), readOnlyTool("test_block", func(ctx context.Context, _ tool.Call) (tool.Result, error) {
		close(entered)
		<-ctx.Done()
		close(withdrawn)
		return tool.Result{}, ctx.Err()
	}))
	s := g.begin(reins.Settings{Permission: reins.Auto})

	const deep = `{"a":{"b":[1,{"c":null,"d":[true,"$HOME"]}]},"unknown":{}}`
	o := g.play(s,
		dispatch("test_echo", json.RawMessage(deep)),
		reinstest.Call("mcp_reins_tool_call_readonly", table{"name": "test_echo", "arguments": json.RawMessage(deep)}),
		reinstest.Call("mcp_reins_tool_call", table{"name": "test_echo", "arguments": deep}),
		dispatch("test_echo", deep), // Gemini CLI checks the type of args itself
	)
	wantCalls(t, o, "test_echo", "test_echo", "test_echo", "tool_call failed")
	for _, call := range rig.All[event.ToolCompleted](o) {
		if call.Output != deep {
			t.Errorf("the tool got %s, want %s", call.Output, deep)
		}
	}

	g.play(s, reinstest.Call("run_shell_command", table{
		"command": "until [ -e ping ]; do sleep 0.1; done; touch pong", "is_background": true,
	}))
	g.Model.Script(dispatch("test_block", table{}))
	run := g.Submit(s, reins.Prompt{Text: "block"})
	testbed.Await(t, "the call", func() bool { return closed(entered) })
	cancelRun(t, g.Rig, run)
	testbed.Await(t, "the call to be withdrawn", func() bool { return closed(withdrawn) })

	wantCalls(t, g.play(s, reinstest.Write("ping", "x"), dispatch("test_echo", table{})), "write_file", "test_echo")
	testbed.Await(t, "the background command of an earlier turn", func() bool { return g.Bed.Exists("pong") })
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
