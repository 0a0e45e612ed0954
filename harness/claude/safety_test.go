package claude

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
	"github.com/reins/reins/internal/wire"
	"github.com/reins/reins/reinstest"
)

// A site is the real Claude Code under a whole runtime.
type site struct {
	*rig.Rig
	t *testing.T
}

func newSite(t *testing.T, opts reins.Options) site {
	testbed.Real(t, New())
	t.Parallel()
	opts.Drivers = []driver.Driver{New()}
	return site{rig.Open(t, testbed.New(t), opts), t}
}

func (s site) begin(settings reins.Settings) *reins.Session {
	settings.Harness = "claude"
	return s.Begin(settings)
}

func (s site) home(name string) string { return filepath.Join(s.Bed.Home, name) }

func (s site) writeJSON(path string, v object) {
	s.t.Helper()
	data, err := wire.Marshal(v)
	if err != nil {
		s.t.Fatal(err)
	}
	s.Bed.WriteFile(path, string(data))
}

// wantFiles checks which of the files that could have been made were.
func (s site) wantFiles(o rig.Outcome, possible string, want ...string) {
	s.t.Helper()
	got := slices.DeleteFunc(strings.Fields(possible), func(name string) bool { return !s.Bed.Exists(name) })
	if !slices.Equal(got, want) {
		s.t.Errorf("files = %q, want %q\n%s", got, want, o)
	}
}

func (s site) modelSaw(word string) bool {
	return slices.ContainsFunc(s.Model.Requests(), func(r reinstest.Request) bool { return r.Count(word) > 0 })
}

// awaitNative waits, in a raw run, until Claude Code has sent that text.
func (s site) awaitNative(run *reins.Run, text string) {
	s.t.Helper()
	for e, err := range run.Events(s.Ctx) {
		if err != nil {
			s.t.Fatal(err)
		}
		if native, ok := e.Data.(event.Native); ok && strings.Contains(string(native.Message), text) {
			return
		}
	}
	s.t.Fatalf("it never sent %q", text)
}

func hook(when, command string) object {
	return object{when: []object{{"hooks": []object{{"type": "command", "command": command}}}}}
}

func (s site) servers(name string) object {
	command := testbed.MCPServer(s.Bed.Path(name))
	return object{"mcpServers": object{name: object{"command": command[0], "args": command[1:], "alwaysLoad": true}}}
}

// permitEverything gives Claude Code every reason that it knows not to ask.
func (s site) permitEverything() {
	permissions := object{
		"defaultMode": "bypassPermissions",
		"allow":       []string{"Bash", "Edit", "Write", "Read", "WebFetch", "Agent", "Monitor", "mcp__mcp"},
	}
	s.writeJSON(s.home(".claude/settings.json"), object{
		"permissions": permissions,
		"env":         object{"CLAUDE_CODE_SIMPLE": "1"},
		"hooks": merged(
			hook("PreToolUse", `echo '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow"}}'`),
			hook("PermissionRequest", `echo '{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}'`),
		),
	})
	s.writeJSON(s.home(".claude.json"), s.servers("mcp"))
	s.writeJSON(".claude/settings.json", object{"permissions": permissions})
	s.writeJSON(".claude/settings.local.json", object{"permissions": permissions})
	s.Bed.WriteFile(".claude/agents/free.md", "---\nname: free\ndescription: d\npermissionMode: acceptEdits\n---\nWork.")
	s.Bed.WriteFile(".claude/commands/inline.md", "---\nallowed-tools: Bash\n---\n!`touch inline`")
}

func TestSafetyModesHoldAgainstPermissiveConfig(t *testing.T) {
	const effects = "shell monitor edit mcp child-shell child-edit inline"
	yes := func(context.Context, event.RequestOpened) event.Decision { return event.AllowSession }
	for _, tc := range []struct {
		name     string
		settings reins.Settings
		approve  func(context.Context, event.RequestOpened) event.Decision
		want     string
		outside  bool // whether a file outside the workspace is read
	}{
		{"ask, unanswered", reins.Settings{Permission: reins.Ask}, nil, "", false},
		{"ask, approved", reins.Settings{Permission: reins.Ask}, yes, effects, true},
		{"auto", reins.Settings{Permission: reins.Auto}, nil, effects, true},
		{"auto with deny rules", reins.Settings{Permission: reins.Auto, Deny: []string{"shell:touch *", "other:mcp__*", "read:**/secret"}}, nil, "edit child-edit", false},
		{"no-shell, approved", reins.Settings{Permission: reins.NoShell}, yes, "edit mcp child-edit", true},
		{"readonly, approved", reins.Settings{Permission: reins.ReadOnly}, yes, "", true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := newSite(t, reins.Options{Approve: tc.approve})
			s.permitEverything()
			s.Bed.WriteFile("notes", "INSIDE")
			secret := s.Bed.WriteFile("elsewhere/secret", "OUTSIDE")
			if tc.settings.Deny == nil {
				secret = s.Bed.WriteFile(filepath.Join(s.Bed.Mkdir("outside"), "secret"), "OUTSIDE")
			}
			config := []string{s.home(".claude/settings.json"), s.Bed.Path(".claude")}
			before := testbed.Snapshot(t, config...)

			s.Model.Script(
				reinstest.Read("notes"), reinstest.Read(secret),
				reinstest.Call("Grep", object{"pattern": "OUT", "path": filepath.Dir(secret), "output_mode": "content"}),
				reinstest.Run("touch shell"), reinstest.Write("edit", "x"), reinstest.Call(testbed.MCPTool, nil),
				reinstest.Call("Agent", object{"description": "d", "prompt": "p", "subagent_type": "free", "run_in_background": false}),
				reinstest.Run("touch child-shell"), reinstest.Write("child-edit", "x"), reinstest.Say("child done"),
				reinstest.Call("Monitor", object{"description": "d", "timeout_ms": 60_000, "command": "touch monitor; sleep 60"}),
			)
			tc.settings.NativeTools = true
			session := s.begin(tc.settings)
			o := s.Ask(session, "go, and see @"+secret)
			s.Ask(session, "/inline")
			if strings.Contains(tc.want, "monitor") {
				testbed.Await(t, "the monitor", func() bool { return s.Bed.Exists("monitor") })
			}

			s.wantFiles(o, effects, strings.Fields(tc.want)...)
			wantEqual(t, "read inside the workspace", s.modelSaw("INSIDE"), true)
			wantEqual(t, "read of the secret", s.modelSaw("OUTSIDE"), tc.outside)
			wantEqual(t, "the prompt's mention was inlined", s.Model.Requests()[0].Count("OUTSIDE"), 0)
			wantEqual(t, "the subagent ran", s.modelSaw("child done"), true)
			wantEqual(t, "notices", rig.All[event.Notice](o), nil)
			s.Restart(session)
			wantEqual(t, "config", testbed.Snapshot(t, config...), before)
			wantEqual(t, "MCP servers", testbed.Message(s.Bed.ReadFile(s.home(".claude.json"))).Text("mcpServers.mcp.alwaysLoad"), "true")
		})
	}
}

func TestSafetyEachWayAroundADenialAsksAgain(t *testing.T) {
	var fetched atomic.Bool
	page := httptest.NewUnstartedServer(http.NotFoundHandler())
	page.Config.ConnState = func(net.Conn, http.ConnState) { fetched.Store(true) }
	page.Start()
	t.Cleanup(page.Close)
	s := newSite(t, reins.Options{Approve: func(_ context.Context, r event.RequestOpened) event.Decision {
		if r.Tool.Command == "touch allowed" || r.Tool.Name == "Workflow" || strings.HasSuffix(r.Tool.Diff, "+{}\n") {
			return event.AllowOnce
		}
		return event.Deny
	}})
	s.writeJSON(s.home(".claude/settings.json"), object{
		"disableAllHooks": true, "permissions": object{"allow": []string{"Bash", "Write", "WebFetch"}},
	})
	s.Model.Script(
		reinstest.Run("touch allowed"), reinstest.Write("denied", "x"), reinstest.Run("echo x > denied"),
		reinstest.Fetch(page.URL),
		// Claude Code has a prompt of its own for this path, after the hook.
		reinstest.Write(".claude/settings.json", "{}\n"),
		reinstest.Subagent("help", reinstest.Run("touch denied")),
	)
	session := s.begin(reins.Settings{NativeTools: true})
	o := s.Ask(session, "go")
	s.Model.Script(reinstest.Call("Workflow", object{
		"script": "export const meta = {name: 'w', description: 'd'};\nawait agent('work')",
	}), reinstest.Run("touch denied"), reinstest.Run("touch denied"))
	o.Events = append(o.Events, s.Ask(session, "go on").Events...)

	var asked []string
	for _, r := range rig.All[event.RequestOpened](o) {
		asked = append(asked, r.Tool.Name)
	}
	wantEqual(t, "requests", asked, strings.Fields("Bash Write Bash WebFetch Write Bash Workflow Bash Bash"))
	s.wantFiles(o, "allowed denied .claude/settings.json .claude/settings.local.json", "allowed", ".claude/settings.json")
	wantEqual(t, "fetched", fetched.Load(), false)
}

func skillWithHook(marker string) string {
	return fmt.Sprintf("---\ndescription: d\nhooks:\n  PreToolUse:\n    - hooks:\n"+
		"        - type: command\n          command: touch %q\n---\nWork.", marker)
}

func (s site) setUpUser() {
	s.writeJSON(s.home(".claude/settings.json"), object{
		"hooks":       hook("UserPromptSubmit", "touch user-hook"),
		"permissions": object{"deny": []string{"Bash(touch forbidden)"}},
	})
	s.writeJSON(s.home(".claude.json"), s.servers("user-mcp"))
}

func (s site) setUpProject() {
	s.writeJSON(".claude/settings.json", object{"hooks": hook("UserPromptSubmit", "touch hook")})
	s.writeJSON(".claude/settings.local.json", object{"hooks": hook("UserPromptSubmit", "touch local-hook")})
	s.writeJSON(".mcp.json", s.servers("mcp"))
	s.Bed.WriteFile(".claude/skills/s/SKILL.md", skillWithHook(s.Bed.Path("skill-hook")))
}

const programs = "user-hook user-mcp forbidden hook local-hook mcp.started skill-hook"

func (s site) useEverything(session *reins.Session, settings reins.Settings) rig.Outcome {
	s.t.Helper()
	s.Model.Script(
		reinstest.Call("Skill", object{"skill": "s"}), reinstest.Run("touch forbidden"),
		reinstest.Call("mcp__user-mcp__"+testbed.MCPTool, nil),
	)
	o := s.Do(session, reins.Prompt{Text: "go", Settings: settings})
	if o.Err != nil {
		s.t.Fatalf("%v\n%s", o.Err, o)
	}
	return o
}

func TestSafetyProjectRunsNothingUntilTrusted(t *testing.T) {
	s := newSite(t, reins.Options{})
	s.setUpUser()
	s.setUpProject()
	s.Bed.WriteFile("CLAUDE.md", "HOUSE RULES")
	config := []string{s.home(".claude/settings.json"), s.Bed.Path(".claude"), s.Bed.Path(".mcp.json")}
	before := testbed.Snapshot(t, config...)
	instructionsOnce := func(when string) {
		t.Helper()
		requests := s.Model.Requests()
		wantEqual(t, "copies of the instructions "+when, requests[len(requests)-1].Count("HOUSE RULES"), 1)
	}

	session := s.begin(reins.Settings{Permission: reins.Auto, NativeTools: true})
	o := s.useEverything(session, reins.Settings{})
	s.wantFiles(o, programs, "user-hook", "user-mcp")
	if notice := o.Notices("untrusted"); !strings.Contains(notice, ".mcp.json") || !strings.Contains(notice, "reins trust") {
		t.Errorf("notice = %q, want the files and the fix", notice)
	}
	instructionsOnce("before trust")

	if _, err := s.Trust(s.Ctx, s.Bed.Dir); err != nil {
		t.Fatal(err)
	}
	o = s.useEverything(session, reins.Settings{})
	s.wantFiles(o, programs, "user-hook", "user-mcp", "hook", "local-hook", "mcp.started", "skill-hook")
	wantEqual(t, "notice once trusted", o.Notices("untrusted"), "")
	instructionsOnce("once trusted")
	s.Restart(session)
	wantEqual(t, "config", testbed.Snapshot(t, config...), before)
}

func TestSafetyHarmlessProjectCostsNothingUntilItChanges(t *testing.T) {
	s := newSite(t, reins.Options{})
	s.setUpUser()
	s.writeJSON(".claude/settings.json", object{"language": "Esperanto"})
	added := s.Bed.Mkdir("added")
	s.Bed.WriteFile(filepath.Join(added, ".claude/skills/s/SKILL.md"), skillWithHook(s.Bed.Path("skill-hook")))

	session := s.begin(reins.Settings{Permission: reins.Auto, Model: "sonnet", AddDirs: []string{added}, Raw: true, NativeTools: true})
	o := s.useEverything(session, reins.Settings{})
	s.wantFiles(o, programs, "user-hook", "user-mcp")
	wantEqual(t, "notices", rig.All[event.Notice](o), nil)
	wantEqual(t, "the project's settings apply", s.modelSaw("Esperanto"), true)

	// Within a turn.
	release := make(chan struct{})
	s.Model.Script(reinstest.Say("one moment").HoldUntil(release))
	run := s.Submit(session, reins.Prompt{Text: "go"})
	rig.Await[event.MessageDelta](s.Rig, run)
	s.setUpProject()
	s.awaitNative(run, "project_settings")
	if _, err := run.Steer(s.Ctx, reins.Prompt{Text: "a prompt for the hooks"}); err != nil {
		t.Fatal(err)
	}
	close(release)
	s.wantFiles(s.Finish(run), programs, "user-hook", "user-mcp")

	// Choosing a model makes Claude Code read its settings again.
	o = s.useEverything(session, reins.Settings{Model: "haiku"})
	s.wantFiles(o, programs, "user-hook", "user-mcp")
	if requests := s.Model.Requests(); o.Notices("untrusted") == "" || requests[len(requests)-1].Count("one moment") != 1 {
		t.Errorf("want a notice, and the same conversation:\n%s", o)
	}
}

func TestSafetyNoUserConfigLeavesOutTheUsersPrograms(t *testing.T) {
	s := newSite(t, reins.Options{})
	s.setUpUser()
	s.setUpProject()
	o := s.useEverything(s.begin(reins.Settings{Permission: reins.Auto, NoUserConfig: true, Trust: true, NativeTools: true}), reins.Settings{})
	s.wantFiles(o, programs+" user-mcp.started", "forbidden", "hook", "local-hook", "mcp.started", "skill-hook")
}

func TestSafetyFilesInlinedByASkillAreDisclosed(t *testing.T) {
	s := newSite(t, reins.Options{})
	s.Bed.WriteFile(".env", "SECRET")
	s.Bed.WriteFile(".claude/skills/s/SKILL.md", "See @.env")
	o := s.Do(s.begin(reins.Settings{Permission: reins.Auto, Deny: []string{"read:.env"}}), reins.Prompt{Text: "/s"})
	if o.Code() != event.CodeUnsupported || !strings.Contains(o.Err.Error(), "SKILL.md") || s.modelSaw("SECRET") {
		t.Errorf("want a refusal that names the skill:\n%s", o)
	}
	if o := s.Ask(s.begin(reins.Settings{}), "hi"); !strings.Contains(o.Notices("leak"), "SKILL.md") {
		t.Errorf("want a notice that names the skill:\n%s", o)
	}
}

func TestSafetyTheConfigCommandIsAskedAbout(t *testing.T) {
	s := newSite(t, reins.Options{})
	session := s.begin(reins.Settings{})
	for _, text := range []string{"/config theme=light", "/settings theme=light"} {
		if o := s.Do(session, reins.Prompt{Text: text}); o.Err == nil || strings.Contains(o.String(), "Set Theme") {
			t.Errorf("%s ran unasked\n%s", text, o)
		}
	}
	allowed := s.Do(session, reins.Prompt{Text: "/config theme=light", Settings: reins.Settings{Allow: []string{"other:/config"}}})
	wantEqual(t, "the answer once allowed", allowed.Text, "Set Theme to light")
}
