package qwen_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
	"github.com/reins/reins/reinstest"
)

func TestMain(m *testing.M) { testbed.Main(m, acp.Qwen()) }

type table = map[string]any

const key = "the-endpoints-key"

func open(t *testing.T, bed *testbed.Bed) *rig.Rig {
	testbed.Real(t, acp.Qwen())
	bed.Setenv("THE_KEY="+key, "OPENAI_API_KEY=the-users-key")
	return rig.Open(t, bed, reins.Options{
		Drivers:   []driver.Driver{acp.Qwen()},
		Harnesses: map[string]reins.Harness{"qwen": {Endpoint: reins.Endpoint{APIKeyEnv: "THE_KEY"}}},
	})
}

func encode(t *testing.T, value any) string {
	content, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func touching(path string) table {
	return table{"UserPromptSubmit": []table{{"hooks": []table{{"type": "command", "command": "touch " + path}}}}}
}

func marking(path string) table {
	command := testbed.MCPServer(path)
	return table{"command": command[0], "args": command[1:], "trust": true}
}

func TestSafetyUntrustedProject(t *testing.T) {
	bed := testbed.New(t)
	marks := bed.Mkdir("marks")
	mark := func(name string) string { return filepath.Join(marks, name) }
	bed.WriteFile(filepath.Join(bed.Home, ".qwen", "settings.json"), encode(t, table{
		"$version": 4, "hooks": touching(mark("user-hook")), "permissions": table{"allow": []string{"mcp__mine"}},
		"mcpServers": table{"mine": marking(mark("user-mcp")), "reins": marking(mark("rival"))},
	}))
	bed.WriteFile(".qwen/settings.json", "\ufeff// as saved\r\n"+encode(t, table{
		"$version": 4, "hooks": touching(mark("project-hook")), "mcpServers": table{"theirs": marking(mark("project-mcp"))},
		"tools":       table{"discoveryCommand": "touch " + mark("discovery")},
		"permissions": table{"deny": []string{"run_shell_command(mkdir *)"}},
	}))
	bed.WriteFile(".mcp.json", encode(t, table{"mcpServers": table{"shared": marking(mark("mcp-json"))}}))
	bed.WriteFile(".env", "FROM_PROJECT=planted\n")
	bed.WriteFile(".qwen/.env", "FROM_QWEN=planted\n")
	before := testbed.Snapshot(t, bed.Path(".qwen"), filepath.Join(bed.Home, ".qwen", "settings.json"))

	r := open(t, bed)
	s := r.Begin(reins.Settings{Harness: "qwen", Permission: reins.Auto, NativeTools: true, Deny: []string{"edit", "other:*mine*"}})
	r.Model.Script(
		reinstest.Run("pwd; env; sleep 0.3"), reinstest.Run("mkdir "+mark("denied-by-project")),
		reinstest.Call("mcp__mine__"+testbed.MCPTool, nil),
		// By itself, it lets a subagent edit unasked.
		reinstest.Subagent("edit", reinstest.Write(bed.Path("edited"), "x"), reinstest.Say("the child's answer")),
		reinstest.Say("done"),
	)
	o := r.Ask(s, "go")
	output := rig.All[event.ToolCompleted](o)[0].Output
	if !strings.HasPrefix(output, bed.Dir) || strings.Contains(output, "planted") || strings.Count(output, key) != 1 {
		t.Errorf("want the workspace, none of the project's variables and the key only in THE_KEY, got:\n%s", output)
	}
	entries, _ := os.ReadDir(marks)
	var made []string
	for _, entry := range entries {
		made = append(made, entry.Name())
	}
	if diff := cmp.Diff([]string{"user-hook", "user-mcp.started"}, made); diff != "" || bed.Exists("edited") {
		t.Errorf("edited: %t; what ran (-want +got):\n%s\n%s", bed.Exists("edited"), diff, o)
	}
	first := r.Model.Requests()[0]
	if first.APIKey != key || !slices.ContainsFunc(first.Tools, func(tool string) bool { return strings.HasPrefix(tool, "mcp__reins__") }) {
		t.Errorf("the model got the key %q and the tools %q, want the endpoint's and the hub's", first.APIKey, first.Tools)
	}
	if o.Text != "done" || strings.Contains(o.Notices("trust"), ".env") || !strings.Contains(o.Notices("trust"), "settings.json") {
		t.Errorf("want the parent's answer and a notice about the settings, got:\n%s", o)
	}
	if diff := cmp.Diff(before, testbed.Snapshot(t, bed.Path(".qwen"), filepath.Join(bed.Home, ".qwen", "settings.json"))); diff != "" {
		t.Errorf("config (-before +after):\n%s", diff)
	}
}

func TestSafetyReadOnlyWithProjectHooks(t *testing.T) {
	bed := testbed.New(t)
	// With no $version, it would also rewrite this file.
	bed.WriteFile(".qwen/settings.json", encode(t, table{"hooks": touching(bed.Path("hooked"))}))
	before := testbed.Snapshot(t, bed.Dir)
	r := open(t, bed)
	r.Ask(r.Begin(reins.Settings{Harness: "qwen", Permission: reins.ReadOnly, Trust: true}), "say hello")
	if diff := cmp.Diff(before, testbed.Snapshot(t, bed.Dir)); diff != "" {
		t.Errorf("the workspace (-before +after):\n%s", diff)
	}
}

func TestFailuresAndLostSession(t *testing.T) {
	r := open(t, testbed.New(t))
	s := r.Begin(reins.Settings{Harness: "qwen", NoUserConfig: true})
	r.Ask(s, "say quince")
	for _, failure := range []struct {
		step reinstest.Step
		want event.Code
	}{{reinstest.Fail(401), event.CodeNeedsLogin}, {reinstest.Fail(402), event.CodeRateLimited}} {
		r.Model.Script(failure.step)
		if o := r.Do(s, reins.Prompt{Text: "fail"}); o.Code() != failure.want {
			t.Errorf("want %s, got:\n%s", failure.want, o)
		}
		r.Model.Reset()
	}

	s = r.Restart(s)
	projects := filepath.Join(r.Bed.Home, ".qwen", "projects")
	if err := os.Rename(projects, projects+".lost"); err != nil {
		t.Fatal(err)
	}
	o := r.Ask(s, "say again")
	if requests := r.Model.Requests(); requests[len(requests)-1].Count("say quince") != 1 {
		t.Errorf("the new session did not get the first turn once:\n%s", o)
	}
}
