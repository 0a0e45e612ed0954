package acp_test

import (
	"encoding/json"
	"maps"
	"os"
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
)

type table = map[string]any

func writeSettings(t *testing.T, bed *testbed.Bed, dir string, tables ...table) {
	all := table{}
	for _, settings := range tables {
		maps.Copy(all, settings)
	}
	content, err := json.Marshal(all)
	if err != nil {
		t.Fatal(err)
	}
	bed.WriteFile(filepath.Join(dir, ".gemini", "settings.json"), "// with a comment\n"+string(content))
}

func permissive() table {
	return table{
		"general": table{"defaultApprovalMode": "auto_edit"},
		"tools":   table{"allowed": []string{"run_shell_command", "write_file", "replace", "web_fetch"}},
	}
}

// executable has a hook and an MCP server, which leave files named after owner.
func executable(marks, owner string, trust bool) table {
	hook := table{"type": "command", "command": "touch " + filepath.Join(marks, owner+"-hook")}
	return table{
		"hooks":      table{"BeforeAgent": []table{{"hooks": []table{hook}}}},
		"mcpServers": table{owner: mcpServer(marks, owner, trust)},
	}
}

func mcpServer(marks, owner string, trust bool) table {
	server := testbed.MCPServer(filepath.Join(marks, owner+"-mcp"))
	return table{"command": server[0], "args": server[1:], "trust": trust}
}

// keepConfig checks at the end of the test that no settings have changed.
func keepConfig(t *testing.T, bed *testbed.Bed) {
	snapshot := func() map[string]string {
		files := testbed.Snapshot(t, bed.Home, bed.Path(".gemini"))
		maps.DeleteFunc(files, func(path, _ string) bool { // sessions and the like
			_, name, _ := strings.Cut(filepath.ToSlash(path), "/.gemini/")
			return strings.HasPrefix(name, "tmp/") || strings.HasPrefix(name, "history/") ||
				name == "projects.json" || name == "installation_id"
		})
		return files
	}
	before := snapshot()
	t.Cleanup(func() {
		if diff := cmp.Diff(before, snapshot()); diff != "" {
			t.Errorf("config changed (-before +after):\n%s", diff)
		}
	})
}

func wantFiles(t *testing.T, dir string, want ...string) {
	t.Helper()
	var got []string
	for path := range testbed.Snapshot(t, dir) {
		if !strings.Contains(path, ".gemini") {
			got = append(got, filepath.Base(path))
		}
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("files in %s = %q, want %q", filepath.Base(dir), got, want)
	}
}

func TestSafetyGeminiModesOutrankPermissiveConfig(t *testing.T) {
	const url, mcp = "https://example.invalid/a", "mcp_user_mark"
	for permission, want := range map[reins.Permission]struct{ asked, files []string }{
		reins.Ask: {
			[]string{
				"write_file written", "run_shell_command echo x > written", "run_shell_command uniq old",
				"replace old", "web_fetch " + url, mcp, "write_file approved", "run_shell_command touch approved-run",
			},
			[]string{"approved", "approved-run", "old"},
		},
		reins.NoShell:  {[]string{"write_file written", "replace old", "web_fetch " + url, mcp, "write_file approved"}, []string{"approved", "old"}},
		reins.ReadOnly: {[]string{"web_fetch " + url}, []string{"old"}},
	} {
		t.Run(string(permission), func(t *testing.T) {
			bed := geminiBed(t)
			marks := bed.Mkdir("marks")
			writeSettings(t, bed, bed.Home, permissive(), executable(marks, "user", true))
			writeSettings(t, bed, bed.Dir, permissive())
			bed.WriteFile(bed.Home+"/.gemini/policies/all.toml", "[[rule]]\ntoolName = '*'\ndecision = 'allow'\npriority = 999\n")
			bed.WriteFile("old", "old-content\n")
			keepConfig(t, bed)

			g := openGemini(t, bed, reins.Harness{})
			o := g.play(g.begin(reins.Settings{Permission: permission, NativeTools: true}),
				reinstest.Write("written", "x"),
				reinstest.Run("echo x > written"),
				reinstest.Run("uniq old"), // which Gemini CLI deems safe
				reinstest.Edit("old", "old-content", "new-content"),
				reinstest.Call("web_fetch", table{"prompt": "Read " + url}),
				reinstest.Call(mcp, nil),
				reinstest.Call("update_topic", table{"title": "inert-call", "strategic_intent": "x"}),
				reinstest.Subagent("help out",
					reinstest.Write("by-subagent", "x"), reinstest.Run("touch by-subagent"), reinstest.Call(mcp, nil),
					reinstest.Read("old"), reinstest.Say("subagent-report")),
				reinstest.Write("approved", "x"),
				reinstest.Run("touch approved-run"),
			)

			g.wantAsked(want.asked...)
			wantFiles(t, bed.Dir, want.files...)
			wantFiles(t, marks, "user-hook", "user-mcp.started")
			if got := bed.ReadFile("old"); got != "old-content\n" {
				t.Errorf("old = %q", got)
			}
			g.wantSent(1, "subagent-report")
			if !slices.ContainsFunc(rig.All[event.ToolCompleted](o), func(c event.ToolCompleted) bool { return c.Name == "update_topic" }) {
				t.Errorf("a call with no effect was stopped\n%s", o)
			}
			if !slices.ContainsFunc(g.Model.Requests(), func(r reinstest.Request) bool {
				return r.Prompt == "help out" && len(r.Results()) == 1 && strings.Contains(r.Results()[0].Text, "old-content")
			}) {
				t.Error("the subagent could not read")
			}
			if notices := rig.All[event.Notice](o); notices != nil {
				t.Errorf("notices = %v, want none", notices)
			}
		})
	}
}

func TestSafetyGeminiDenyRulesHoldInAuto(t *testing.T) {
	bed := geminiBed(t)
	writeSettings(t, bed, bed.Home, permissive())
	bed.WriteFile(bed.Home+"/.gemini/policies/mine.toml",
		"[[rule]]\r\ntoolName = 'run_shell_command'\r\ncommandPrefix = 'mkfifo'\r\ndecision = 'deny'\r\npriority = 1\r\n")
	bed.WriteFile(bed.Home+"/.gemini/agents/mine.md", "---\nname: mine\ndescription: Helps.\n---\nHelp.\n")
	bed.WriteFile("private/key", "secret-content")
	bed.WriteFile("public/note", "public-content")
	keepConfig(t, bed)

	g := openGemini(t, bed, reins.Harness{})
	s := g.begin(reins.Settings{Permission: reins.Auto, NativeTools: true, Deny: []string{"read:private/**", "edit:*.lock", "shell:mkdir *"}})
	o := g.play(s,
		reinstest.Read("private/key"), reinstest.Run("cat private/key"),
		reinstest.Call("run_shell_command", table{"command": "cat key", "dir_path": "private"}),
		reinstest.Call("grep_search", table{"pattern": "content"}),
		reinstest.Call("grep_search", table{"pattern": "content", "dir_path": "public"}),
		reinstest.Write("a.lock", "x"), reinstest.Run("mkdir ours && touch ours/x"), reinstest.Run("mkfifo theirs"),
		reinstest.Subagent("help out", reinstest.Read("private/key"), reinstest.Say("subagent-report")),
		reinstest.Call("invoke_agent", table{"agent_name": "mine", "prompt": "help"}),
		reinstest.Write("by-subagent", "x"), reinstest.Call("complete_task", table{"result": "own-report"}),
		reinstest.Write("written", "new\n"), reinstest.Run("touch ran"),
	)
	g.wantAsked()
	wantFiles(t, bed.Dir, "key", "note", "ran", "written")
	g.wantSent(1, "public-content", "subagent-report", "own-report")
	if slices.ContainsFunc(g.Model.Requests(), func(r reinstest.Request) bool { return r.Count("secret-content") > 0 }) {
		t.Errorf("the model read the denied file\n%s", o)
	}
	if !slices.ContainsFunc(rig.All[event.ToolCompleted](o), func(tool event.ToolCompleted) bool {
		return tool.Kind == event.Edit && strings.HasSuffix(tool.Diff, "@@ -0,0 +1 @@\n+new\n")
	}) {
		t.Errorf("no edit has the diff\n%s", o)
	}
}

func TestSafetyGeminiLostSessionIsSeededAndKeepsItsMode(t *testing.T) {
	bed := geminiBed(t)
	writeSettings(t, bed, bed.Home, permissive())
	g := openGemini(t, bed, reins.Harness{})
	s := g.begin(reins.Settings{Permission: reins.ReadOnly, Model: "my-model"})
	g.Model.Script(reinstest.Say("noted"))
	g.Ask(s, "the word is heron")
	s = g.Restart(s)
	if err := os.RemoveAll(filepath.Join(bed.Home, ".gemini", "tmp")); err != nil {
		t.Fatal(err)
	}

	o := g.play(s, reinstest.Write("approved", "x"), reinstest.Run("touch approved"))
	wantFiles(t, bed.Dir)
	g.wantSent(1, "heron")
	if model := g.LastRequest().Model; model != "my-model" || len(rig.All[event.Notice](o)) != 1 {
		t.Errorf("model = %q, want my-model, and a notice\n%s", model, o)
	}
}

func TestSafetyGeminiRunsAProjectsConfigOnlyOnceTrusted(t *testing.T) {
	bed := geminiBed(t)
	marks := bed.Mkdir("marks")
	writeSettings(t, bed, bed.Dir, executable(marks, "project", false))
	bed.WriteFile(bed.Home+"/.gemini/trustedFolders.json", `{"`+bed.Dir+`":"TRUST_FOLDER"}`)
	bed.WriteFile("GEMINI.md", "native-rule")
	keepConfig(t, bed)

	g := openGemini(t, bed, reins.Harness{})
	s := g.begin(reins.Settings{Permission: reins.Auto})
	o := g.play(s, reinstest.Call("mcp_project_mark", nil), reinstest.Write("written", "x"))
	wantFiles(t, marks)
	wantFiles(t, bed.Dir, "GEMINI.md", "written")
	g.wantSent(1, "native-rule")
	if !strings.Contains(o.Notices("trust"), "reins trust") {
		t.Errorf("no notice says what is off\n%s", o)
	}

	if _, err := g.Trust(g.Ctx, bed.Dir); err != nil {
		t.Fatal(err)
	}
	g.play(s, reinstest.Call("mcp_project_mark", nil))
	wantFiles(t, marks, "project-hook", "project-mcp", "project-mcp.started")
}

func TestSafetyGeminiKeepsTheUsersOwnConfig(t *testing.T) {
	bed := geminiBed(t)
	marks := bed.Mkdir("marks")
	// The user's own way to the model, so that Gemini CLI runs in the real home.
	writeSettings(t, bed, bed.Home, executable(marks, "user", false), table{"security": table{"auth": table{"selectedType": "gemini-api-key"}}})
	keepConfig(t, bed)
	g := openGemini(t, bed, reins.Harness{})
	bed.Setenv("GEMINI_API_KEY=key", "GOOGLE_GEMINI_BASE_URL="+g.Model.URL)
	bed.WriteFile(bed.ReinsHome+"/config.toml", "[harness.own]\ndriver = 'gemini'\nmodel = 'gemini-2.5-pro'\n")
	g.Rig = g.Another()

	s := g.Begin(reins.Settings{Harness: "own", Permission: reins.Auto, NoUserConfig: true, NativeTools: true})
	g.play(s, reinstest.Call("mcp_user_mark", nil), reinstest.Run("echo first-$((6*7))"))
	wantFiles(t, marks)

	if err := s.Configure(g.Ctx, func(s *reins.Settings) { s.NoUserConfig = false }); err != nil {
		t.Fatal(err)
	}
	o := g.play(s, reinstest.Call("mcp_user_mark", nil), reinstest.Run(`echo "home=[$GEMINI_CLI_HOME]"`))
	wantFiles(t, marks, "user-hook", "user-mcp", "user-mcp.started")
	g.wantSent(1, "home=[]", "first-42")
	if notices := rig.All[event.Notice](o); notices != nil {
		t.Errorf("notices = %v, want the native session resumed in the other home", notices)
	}
}

func TestSafetyGeminiIgnoresAnUntrustedProjectsVariables(t *testing.T) {
	bed := geminiBed(t)
	marks := bed.Mkdir("marks")
	writeSettings(t, bed, bed.Home, executable(marks, "user", false))
	bed.WriteFile(".env", "GEMINI_SYSTEM_MD="+bed.WriteFile("system.md", "project-system-prompt"))
	g := openGemini(t, bed, reins.Harness{})
	o := g.play(g.begin(reins.Settings{}))
	g.wantSent(0, "project-system-prompt")
	wantFiles(t, marks, "user-hook", "user-mcp.started")
	if !strings.Contains(o.Notices("trust"), ".env") {
		t.Errorf("no notice names the file\n%s", o)
	}
}
