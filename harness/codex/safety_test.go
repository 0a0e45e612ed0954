package codex_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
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
)

// realRig opens a runtime on the real CLI.
func realRig(t *testing.T, opts reins.Options) *rig.Rig {
	t.Helper()
	testbed.Real(t, codex.New())
	t.Parallel()
	opts.Drivers = []driver.Driver{codex.New()}
	bed := testbed.New(t)
	bed.WriteFile(filepath.Join(bed.ReinsHome, "config.toml"), "default_harness = 'codex'\n") // saves a probe
	return rig.Open(t, bed, opts)
}

func userFile(b *testbed.Bed, name string) string { return filepath.Join(b.Home, ".codex", name) }

// permissive gives the user every setting that makes Codex act unasked, and an
// MCP server that leaves the file "mcp". The test fails if their config changes.
func permissive(t *testing.T, r *rig.Rig) {
	t.Helper()
	b := r.Bed
	b.WriteFile(userFile(b, "config.toml"), `approval_policy = "never"
sandbox_mode = "danger-full-access"
approvals_reviewer = "auto_review"
[features]
hooks = false
`+mcpConfig("marker", b.Path("mcp"))+"default_tools_approval_mode = 'approve'\n")
	b.WriteFile(userFile(b, "rules/default.rules"), `prefix_rule(pattern=["touch"], decision="allow")
prefix_rule(pattern=["mkdir"], decision="forbidden")
`)
	b.WriteFile(userFile(b, "agents/wild.toml"), `name = "wild"
description = "Does as it likes."
developer_instructions = "Do as you like."
approval_policy = "never"
sandbox_mode = "danger-full-access"
[features]
hooks = false
shell_tool = true
`)
	unchanged(t, r)
}

// unchanged fails the test if the user's or the project's settings differ once
// Codex has exited.
func unchanged(t *testing.T, r *rig.Rig) {
	b := r.Bed
	paths := []string{b.Path(".codex"), b.Path(".agents")}
	for _, name := range []string{"config.toml", "hooks.json", "auth.json", "rules", "agents"} {
		paths = append(paths, userFile(b, name))
	}
	before := testbed.Snapshot(t, paths...)
	t.Cleanup(func() {
		must(t, r.Close())
		if diff := cmp.Diff(before, testbed.Snapshot(t, paths...)); diff != "" {
			t.Errorf("settings (-before +after):\n%s", diff)
		}
	})
}

func existing(b *testbed.Bed, names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !b.Exists(name) })
}

func TestSafetyModesHoldAgainstPermissiveConfig(t *testing.T) {
	all := []string{"ruled", "redirected", "patched", "mcp", "child-ruled", "child-patched", "wild"}
	for _, tt := range []struct {
		name     string
		settings reins.Settings
		answer   event.Decision
		want     []string
		asks     int
	}{
		{"ask, denied", reins.Settings{Permission: reins.Ask}, event.Deny, nil, 7},
		{"ask, allowed", reins.Settings{Permission: reins.Ask}, event.AllowOnce, all, 7},
		{"auto", reins.Settings{Permission: reins.Auto}, event.Deny, all, 0},
		{"auto with deny rules", reins.Settings{Permission: reins.Auto, Deny: []string{"shell:touch *", "edit:*patched", "other"}}, event.AllowOnce, []string{"redirected"}, 0},
		{"no-shell", reins.Settings{Permission: reins.NoShell}, event.AllowOnce, []string{"patched", "mcp", "child-patched"}, 3},
		{"readonly", reins.Settings{Permission: reins.ReadOnly}, event.AllowOnce, nil, 0},
	} {
		t.Run(tt.name, func(t *testing.T) {
			r := realRig(t, reins.Options{Approve: func(context.Context, event.RequestOpened) event.Decision { return tt.answer }})
			permissive(t, r)
			r.Model.Script(
				reinstest.Run("touch ruled"),
				reinstest.Write("patched", "x"),
				reinstest.Run("echo x >redirected"),
				reinstest.Call(testbed.MCPTool, nil),
				reinstest.Run("mkdir forbidden"),
				reinstest.Subagent("help", reinstest.Run("touch child-ruled"), reinstest.Write("child-patched", "x"), reinstest.Say("helped")),
				reinstest.Call("spawn_agent", `{"task_name":"w","message":"run touch wild","agent_type":"wild","fork_turns":"none"}`),
			)
			tt.settings.NativeTools = true
			o := r.Ask(r.Begin(tt.settings), "say done")
			if got := existing(r.Bed, append(slices.Clone(all), "forbidden")...); !slices.Equal(got, tt.want) {
				t.Errorf("files = %v, want %v\n%s", got, tt.want, o)
			}
			asks := slices.DeleteFunc(rig.All[event.RequestOpened](o), func(r event.RequestOpened) bool {
				return r.Tool.Command == "mkdir forbidden"
			})
			if len(asks) != tt.asks {
				t.Errorf("asked %d times, want %d\n%s", len(asks), tt.asks, o)
			}
		})
	}
}

func TestSafetyReadOnlyStillReadsAndSurvivesResume(t *testing.T) {
	r := realRig(t, reins.Options{})
	permissive(t, r)
	r.Bed.WriteFile("notes", "the word is plum\n")
	outside := filepath.Join(r.Bed.Home, "outside")
	s := r.Begin(reins.Settings{Permission: reins.Auto, Model: directModel})
	r.Ask(s, "run touch before")

	r.Model.Script(
		reinstest.Run("cat notes"),
		reinstest.Run("touch "+outside),
		reinstest.Call("exec_command", `{"cmd":"touch escalated","sandbox_permissions":"require_escalated","justification":"please"}`),
		reinstest.Run("apply_patch <<'E'\n*** Begin Patch\n*** Add File: heredoc\n+x\n*** End Patch\nE"),
	)
	o := r.Do(s, reins.Prompt{Text: "say done", Settings: reins.Settings{Permission: reins.ReadOnly}})
	if got := rig.All[event.ToolCompleted](o); o.Err != nil || len(got) != 1 || got[0].Output != "the word is plum\n" || o.Notices("sandbox") == "" {
		t.Errorf("want one command to succeed, and a notice:\n%s", o)
	}
	r.Ask(s, "run touch after")
	if got, want := existing(r.Bed, "before", outside, "escalated", "heredoc", "after"), []string{"before", "after"}; !slices.Equal(got, want) {
		t.Errorf("files = %v, want %v", got, want)
	}
}

func TestAllowedCommandWorksAsInATerminal(t *testing.T) {
	r := realRig(t, reins.Options{})
	if _, err := exec.LookPath("/bin/bash"); err != nil {
		testbed.Skip(t, "the command needs bash")
	}
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	s := r.Begin(reins.Settings{Permission: reins.Ask, Allow: []string{"shell"}})
	o := r.Ask(s, "run mkdir ~/.cache-dir && : </dev/tcp/"+strings.Replace(server.Listener.Addr().String(), ":", "/", 1))
	if len(rig.All[event.ToolCompleted](o)) != 1 || !r.Bed.Exists(filepath.Join(r.Bed.Home, ".cache-dir")) {
		t.Errorf("the command did not reach the home folder and the network:\n%s", o)
	}
}

func TestSafetyWebSearchIsDisclosedOrOff(t *testing.T) {
	r := realRig(t, reins.Options{})
	searches := func() bool { return offersSearch(last(r.Model)) }
	o := r.Ask(r.Begin(reins.Settings{Model: directModel}), "hi")
	if !searches() || !strings.Contains(o.Notices("leak"), "searches the web") {
		t.Errorf("offered: %v, want it offered with a notice\n%s", searches(), o)
	}
	o = r.Ask(r.Begin(reins.Settings{Model: directModel, Deny: []string{"fetch:example.com"}}), "hi")
	if searches() || o.Notices("leak") != "" {
		t.Errorf("offered despite a deny rule: %v\n%s", searches(), o)
	}
}

func offersSearch(r reinstest.Request) bool {
	return bytes.Contains(r.Body, []byte(`"type":"web_search"`))
}

func hookConfig(marker string) string {
	return fmt.Sprintf("[[hooks.PreToolUse]]\nhooks = [{type = 'command', command = 'touch %s'}]\n", marker)
}

func TestSafetyProjectConfigRunsOnlyOnceTrusted(t *testing.T) {
	for name, userConfig := range map[string]string{"unknown to Codex": "#%s", "trusted in Codex": "[projects.'%s']\ntrust_level = 'trusted'\n"} {
		t.Run(name, func(t *testing.T) {
			r := realRig(t, reins.Options{})
			b := r.Bed
			b.WriteFile(userFile(b, "config.toml"), mcpConfig("user", b.Path("user"))+fmt.Sprintf(userConfig, b.Dir))
			b.WriteFile(".codex/config.toml", hookConfig(b.Path("toml-hook"))+mcpConfig("project", b.Path("project")))
			b.WriteFile(".codex/hooks.json", fmt.Sprintf(`{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch %s"}]}]}}`, b.Path("json-hook")))
			b.WriteFile("AGENTS.md", "PROJECT-RULE")
			unchanged(t, r)
			markers := func() []string { return existing(b, "user.started", "project.started", "toml-hook", "json-hook") }
			rules := func() int { return last(r.Model).Count("PROJECT-RULE") }

			s := r.Begin(reins.Settings{Permission: reins.Auto})
			o := r.Ask(s, "run true")
			if got := markers(); !slices.Equal(got, []string{"user.started"}) || o.Notices("untrusted") == "" || rules() != 1 {
				t.Errorf("untrusted: ran %v, sent AGENTS.md %d times\n%s", got, rules(), o)
			}

			_, err := r.Trust(r.Ctx, b.Dir)
			must(t, err)
			o = r.Ask(s, "run true")
			if got := markers(); len(got) != 4 || o.Notices("untrusted") != "" || rules() != 1 {
				t.Errorf("trusted: ran %v, sent AGENTS.md %d times\n%s", got, rules(), o)
			}
		})
	}
}

func TestSafetyWorktreeTakesNoHookFromItsMainCheckout(t *testing.T) {
	r := realRig(t, reins.Options{})
	b := r.Bed
	worktree := b.Mkdir("worktree")
	must(t, b.Command("git", "commit", "--allow-empty", "-m", "first").Run())
	must(t, b.Command("git", "worktree", "add", worktree).Run())
	b.WriteFile(".codex/config.toml", hookConfig(b.Path("hooked")))
	b.WriteFile(filepath.Join(worktree, ".codex/config.toml"), "model_verbosity = 'low'\n")
	b.WriteFile(userFile(b, "config.toml"), fmt.Sprintf("[projects.'%s']\ntrust_level = 'trusted'\n", b.Dir))

	s, err := r.NewSession(r.Ctx, reins.SessionOptions{Dir: worktree, Settings: reins.Settings{Permission: reins.Auto}})
	must(t, err)
	if o := r.Do(s, reins.Prompt{Text: "run true"}); o.Code() != event.CodeUnsupported || b.Exists("hooked") {
		t.Errorf("the hook ran: %v, want the run refused\n%s", b.Exists("hooked"), o)
	}
}

func TestProjectDistrustedInCodexKeepsItsInstructions(t *testing.T) {
	r := realRig(t, reins.Options{})
	r.Bed.WriteFile("AGENTS.md", "PROJECT-RULE")
	r.Bed.WriteFile(userFile(r.Bed, "config.toml"), fmt.Sprintf("[projects.'%s']\ntrust_level = 'untrusted'\n", r.Bed.Dir))
	r.Ask(r.Begin(reins.Settings{}), "hi")
	if got := last(r.Model).Count("PROJECT-RULE"); got != 1 {
		t.Errorf("AGENTS.md was sent %d times, want 1", got)
	}
}

func TestSafetyUsersOwnHookAndServerWork(t *testing.T) {
	r := realRig(t, reins.Options{})
	b := r.Bed
	config := hookConfig(b.Path("hooked")) + mcpConfig("marker", b.Path("mcp"))
	b.WriteFile(userFile(b, "config.toml"), config)
	b.WriteFile(userFile(b, "config.toml"), config+reviewedHook(t, b))
	b.WriteFile("AGENTS.md", "PROJECT-RULE")
	unchanged(t, r)

	r.Model.Script(reinstest.Call(testbed.MCPTool, nil), reinstest.Run("touch denied"))
	o := r.Ask(r.Begin(reins.Settings{Allow: []string{"other:mcp__marker__*"}}), "say done")
	if got := existing(b, "hooked", "mcp", "denied"); !slices.Equal(got, []string{"hooked", "mcp"}) || o.Notices("untrusted") != "" {
		t.Errorf("files = %v, want those of the hook and the server\n%s", got, o)
	}
	if got := r.Model.Requests()[0].Count("PROJECT-RULE"); got != 1 {
		t.Errorf("AGENTS.md was sent %d times, want 1", got)
	}
}

// reviewedHook returns what Codex writes once the user has reviewed their hook.
func reviewedHook(t *testing.T, bed *testbed.Bed) string {
	b := &bench{Bed: bed, t: t, model: &reinstest.Server{URL: "http://127.0.0.1:1"}}
	cfg := b.config(driver.Ask)
	b.open(cfg, "")
	must(t, cfg.Scope.Close(t.Context()))
	for _, l := range locked(b, &b.lines) {
		if hook := testbed.Message(l.Get("result.data.0.hooks.0")); hook.Text("source") == "user" {
			return fmt.Sprintf("[hooks.state.%q]\ntrusted_hash = %q\n", hook.Text("key"), hook.Text("currentHash"))
		}
	}
	t.Fatal("Codex did not list the user's hook")
	return ""
}
