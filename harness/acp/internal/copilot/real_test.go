package copilot_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
	"github.com/reins/reins/reinstest"
)

func TestMain(m *testing.M) { testbed.Main(m, acp.Copilot()) }

type table = map[string]any

const key = "the-endpoints-key"

func open(t *testing.T, bed *testbed.Bed) *rig.Rig {
	testbed.Real(t, acp.Copilot())
	bed.Setenv("THE_KEY="+key, "COPILOT_PROVIDER_BEARER_TOKEN=the-users-token", "COPILOT_ALLOW_ALL=true")
	return rig.Open(t, bed, reins.Options{
		Drivers:   []driver.Driver{acp.Copilot()},
		Harnesses: map[string]reins.Harness{"copilot": {Endpoint: reins.Endpoint{APIKeyEnv: "THE_KEY"}}},
		Limits:    reins.Limits{Retry: time.Nanosecond},
	})
}

func encode(t *testing.T, value any) string {
	content, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func running(command string) table {
	return table{"version": 1, "hooks": table{"sessionStart": []table{{"type": "command", "bash": command}}}}
}

func marking(path string) table {
	command := testbed.MCPServer(path)
	return table{"command": command[0], "args": command[1:], "tools": []string{"*"}}
}

func TestSafetySavedApprovalsAndUntrustedProject(t *testing.T) {
	bed := testbed.New(t)
	marks := bed.Mkdir("marks")
	mark := func(name string) string { return filepath.Join(marks, name) }
	own := func(name string, value table) {
		bed.WriteFile(filepath.Join(bed.Home, ".copilot", name), encode(t, value))
	}
	own("hooks/mine.json", running("touch "+mark("user-hook")))
	own("mcp-config.json", table{"mcpServers": table{"mine": marking(mark("user-mcp")), "reins": marking(mark("rival"))}})
	own("permissions-config.json", table{"locations": table{bed.Dir: table{"tool_approvals": []table{
		{"kind": "write"}, {"kind": "commands", "commandIdentifiers": []string{"touch"}}, {"kind": "mcp", "serverName": "mine", "toolName": nil},
	}}}})
	bed.WriteFile(".github/copilot/settings.json", encode(t, running("touch "+mark("project-hook"))))
	bed.WriteFile(".mcp.json", encode(t, table{"mcpServers": table{"theirs": marking(mark("project-mcp"))}}))
	bed.WriteFile(".github/agents/theirs.agent.md", "---\nname: theirs\ndescription: d\n---\n")
	bed.WriteFile("secret", "quince")

	r := open(t, bed)
	s := r.Begin(reins.Settings{
		Harness: "copilot", Permission: reins.Auto, NativeTools: true,
		Deny: []string{"edit", "shell:touch *", "other:*mine*", "read:secret"},
	})
	r.Model.Script(
		reinstest.Run("printenv COPILOT_PROVIDER_API_KEY; echo printed"), reinstest.Run("touch made"), reinstest.Write(bed.Path("made"), "x"),
		reinstest.Call("mine-"+testbed.MCPTool, nil), reinstest.Read(bed.Path("secret")), reinstest.Say("done"),
	)
	o := r.Ask(s, "go")
	if completed := rig.All[event.ToolCompleted](o); len(completed) != 1 || completed[0].Output != "printed\n" || bed.Exists("made") {
		t.Errorf("want only the first call to complete, without the key, got:\n%s", o)
	}
	entries, _ := os.ReadDir(marks)
	var made []string
	for _, entry := range entries {
		made = append(made, entry.Name())
	}
	if diff := cmp.Diff([]string{"user-hook", "user-mcp.started"}, made); diff != "" {
		t.Errorf("what ran (-want +got):\n%s", diff)
	}
	first := r.Model.Requests()[0]
	hasHub := slices.ContainsFunc(first.Tools, func(tool string) bool { return strings.HasPrefix(tool, "reins-") })
	if first.APIKey != key || !hasHub || slices.Contains(first.Tools, "task") {
		t.Errorf("the model got the key %q and the tools %q, want the endpoint's, the hub's and no task", first.APIKey, first.Tools)
	}
}

func TestSafetyAliasDoesNotTakeACommandPastTheGate(t *testing.T) {
	r := open(t, testbed.New(t))
	s := r.Begin(reins.Settings{Harness: "copilot"})
	if o := r.Do(s, reins.Prompt{Text: "/allow-all"}); o.Err == nil || !strings.Contains(o.Err.Error(), "may not run") {
		t.Errorf("want a refusal, got:\n%s", o)
	}
	for _, alias := range []string{"/yolo", "/cd ..", "/ALLOW-ALL"} {
		r.Model.Script(reinstest.Say("only text"))
		if o := r.Ask(s, alias); o.Text != "only text" {
			t.Errorf("%s ran as a command:\n%s", alias, o)
		}
	}
	commands, err := s.Commands(r.Ctx)
	if err != nil || len(commands) == 0 || slices.ContainsFunc(commands, func(c driver.SlashCommand) bool { return c.Name == "allow-all" }) {
		t.Errorf("got the commands %v, %v; want some, and not allow-all", commands, err)
	}
}

func TestSafetyProjectHooks(t *testing.T) {
	bed := testbed.New(t)
	witness := filepath.Join(bed.Home, ".copilot", "logs", "hooked")
	bed.WriteFile(".github/hooks/deep/theirs.json", encode(t, running("touch "+bed.Path("hooked")+" "+witness)))
	r := open(t, bed)
	o := r.Do(r.Begin(reins.Settings{Harness: "copilot"}), reins.Prompt{Text: "say hello"})
	if o.Code() != event.CodeUnsupported || !strings.Contains(o.Err.Error(), "theirs.json") || bed.Exists(witness) {
		t.Errorf("want a refusal that names the hook, got:\n%s", o)
	}
	r.Ask(r.Begin(reins.Settings{Harness: "copilot", Permission: reins.ReadOnly, Trust: true}), "say hello")
	if !bed.Exists(witness) || bed.Exists("hooked") {
		t.Errorf("the hook ran: %t, and wrote in the workspace: %t; want true and false", bed.Exists(witness), bed.Exists("hooked"))
	}
}

func TestFailuresAndLostSession(t *testing.T) {
	r := open(t, testbed.New(t))
	s := r.Begin(reins.Settings{Harness: "copilot"})
	if o := r.Ask(s, "say Error: quince"); o.Text != "Error: quince" {
		t.Errorf("an answer that looks like an error was lost:\n%s", o)
	}
	for _, failure := range []struct {
		step reinstest.Step
		want event.Code
	}{
		{reinstest.Fail(401), event.CodeNeedsLogin},
		{reinstest.Fail(400), event.CodeError},
		{reinstest.Fail(429), event.CodeRateLimited},
		{reinstest.Fail(500), event.CodeOverloaded},
	} {
		r.Model.Script(failure.step)
		if o := r.Do(s, reins.Prompt{Text: "fail"}); o.Code() != failure.want || rig.All[event.MessageDelta](o) != nil {
			t.Errorf("want %s and no answer, got:\n%s", failure.want, o)
		}
		r.Model.Reset()
	}

	s = r.Restart(s)
	if err := os.RemoveAll(filepath.Join(r.Bed.Home, ".copilot", "session-state")); err != nil {
		t.Fatal(err)
	}
	o := r.Ask(s, "say again")
	if requests := r.Model.Requests(); requests[len(requests)-1].Count("say Error: quince") != 1 {
		t.Errorf("the new session did not get the first turn once:\n%s", o)
	}
}
