package gemini

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/conf"
	"github.com/reins/reins/internal/fspath"
)

// A machine is a home and a workspace, and the Host of a launch there.
type machine struct {
	driver.Host
	t       *testing.T
	root    string
	cfg     driver.Config
	notices []string
	leaks   []driver.Leak
}

// newMachine takes files by their path below "home" or "work".
func newMachine(t *testing.T, files map[string]string) *machine {
	m := &machine{t: t, root: t.TempDir()}
	m.cfg = driver.Config{Dir: m.path("work"), Scope: &driver.Scope{}, Host: m, Harness: driver.Harness{
		Env:     []string{"GEMINI_CLI_HOME=" + m.path("home"), "GEMINI_CLI_SYSTEM_SETTINGS_PATH=" + m.path("system.json")},
		DataDir: m.path("data"),
	}}
	t.Cleanup(func() {
		if err := m.cfg.Scope.Close(t.Context()); err != nil {
			t.Error(err)
		}
	})
	for name, content := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(m.path(name)), 0o700), os.WriteFile(m.path(name), []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return m
}

func (m *machine) path(name string) string      { return filepath.Join(m.root, name) }
func (m *machine) Notify(n event.Notice)        { m.notices = append(m.notices, n.Text) }
func (m *machine) Disclose(l driver.Leak) error { m.leaks = append(m.leaks, l); return nil }

// launch returns the variables that are laid over the environment.
func (m *machine) launch() driver.Harness {
	m.t.Helper()
	l, err := Prepare(m.cfg, nil)
	if err != nil {
		m.t.Fatal(err)
	}
	return driver.Harness{Env: l.Command.Env}
}

func (m *machine) wantRefusal(code event.Code, text string) {
	m.t.Helper()
	_, err := Prepare(m.cfg, nil)
	if cause, ok := errors.AsType[*driver.Error](err); !ok || cause.Code != code || !strings.Contains(err.Error(), text) {
		m.t.Errorf("got %v, want a refusal with code %s that names %s", err, code, text)
	}
}

const (
	userFile    = "home/.gemini/settings.json"
	projectFile = "work/.gemini/settings.json"
	withKey     = `{"security":{"auth":{"selectedType":"gemini-api-key"}}}`
)

func TestProjectIsTrustedOnlyWithNothingToRun(t *testing.T) {
	for name, test := range map[string]struct {
		file, content string
		trusted       bool
	}{
		"harmless settings": {projectFile, "// ours\r\n{\"ui\":{\"theme\":\"x\"}, \"hooks\":{}} // end", true},
		"a BOM":             {projectFile, "\ufeff" + `{"hooks":{"SessionEnd":[]}}`, false},
		"hooks":             {projectFile, `{"hooks":{"BeforeAgent":[{}]}}`, false},
		"an MCP server":     {projectFile, `{"mcpServers":{"x":{"command":"x"}}}`, false},
		"tool discovery":    {projectFile, `{"tools":{"exclude":[],"discoveryCommand":"x"}}`, false},
		"a repeated key":    {projectFile, `{"tools":{},"tools":{"callCommand":"x"}}`, false},
		"a file elsewhere":  {projectFile, `{"context":{"fileName":["AGENTS.md","../notes.md"]}}`, false},
		"an unknown key":    {projectFile, `{"fromTheFuture":1}`, false},
		"its variables":     {"work/.gemini/.env", "A=b", false},
		"variables above":   {".gemini/.env", "A=b", false},
		"plain variables":   {"work/.env", "A=b", true},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, map[string]string{test.file: test.content})
			if got := m.launch().Getenv("GEMINI_CLI_TRUST_WORKSPACE") == "true"; got != test.trusted {
				t.Errorf("trusted = %v, want %v", got, test.trusted)
			}
			if got := len(m.notices) == 0; got != test.trusted {
				t.Errorf("notices = %q", m.notices)
			}
			if got := slices.Contains(InstructionFiles(m.cfg, nil), "GEMINI.md"); got != test.trusted {
				t.Errorf("loads GEMINI.md = %v, want %v", got, test.trusted)
			}
			m.cfg.Trusted = true
			if m.launch().Getenv("GEMINI_CLI_TRUST_WORKSPACE") != "true" {
				t.Error("not trusted even by the user's word")
			}
		})
	}
}

func TestUsersOwnHomeIsUsedWhenNothingChanges(t *testing.T) {
	m := newMachine(t, map[string]string{userFile: withKey})
	if home := m.launch().Getenv("GEMINI_CLI_HOME"); home != "" {
		t.Errorf("home = %s, want the user's", home)
	}
}

func TestChangedSettingsLiveInAHomeOfLinks(t *testing.T) {
	m := newMachine(t, map[string]string{
		userFile: `{"security":{"auth":{"selectedType":"oauth-personal"}},"tools":{"disableLLMCorrection":false},
			"mcpServers":{"a.b":{"command":"x","trust":"$YES"}}}`,
		"home/.gemini/oauth_creds.json": "login", "home/.gemini/GEMINI.md": "mine", "work/.env": "A=b",
	})
	m.cfg.Harness.Options = map[string]any{"model.maxSessionTurns": 3, "tools": map[string]any{"useRipgrep": false}}
	common := conf.Table{
		"security": map[string]any{"auth": map[string]any{"selectedType": "oauth-personal"}},
		"advanced": map[string]any{"ignoreLocalEnv": true},
		"model":    map[string]any{"maxSessionTurns": 3.0},
		"tools":    map[string]any{"useRipgrep": false},
	}
	check := func(want conf.Table, ownFiles bool) {
		t.Helper()
		dir := filepath.Join(m.launch().Getenv("GEMINI_CLI_HOME"), ".gemini")
		got, err := readSettings(filepath.Join(dir, "settings.json"))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("settings: %v (-want +got):\n%s", err, diff)
		}
		if !fspath.Same(filepath.Join(dir, "oauth_creds.json"), m.path("home/.gemini/oauth_creds.json")) ||
			!fspath.Same(filepath.Join(dir, "tmp"), m.path("home/.gemini/tmp")) {
			t.Error("the login or the sessions are not the user's")
		}
		if got := fspath.Exists(filepath.Join(dir, "GEMINI.md")); got != ownFiles {
			t.Errorf("has the user's GEMINI.md = %v, want %v", got, ownFiles)
		}
	}

	m.cfg.NoUserConfig = true
	check(common, false)

	m.cfg.NoUserConfig = false
	common.SetPath([]string{"mcpServers", "a.b"}, map[string]any{"command": "x", "trust": false})
	common.SetPath([]string{"tools", "disableLLMCorrection"}, true)
	check(common, true)

	if err := m.cfg.Scope.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(m.path("data/launches")); len(left) > 0 || !fspath.Exists(m.path("home/.gemini/GEMINI.md")) {
		t.Errorf("closing left %v, or followed a link", left)
	}
}

func TestFolderOfAKilledLaunchIsRemoved(t *testing.T) {
	m := newMachine(t, map[string]string{"data/launches/killed/lock": ""})
	live := filepath.Dir(m.launch().Getenv("GEMINI_CLI_HOME"))
	killed, longAgo := m.path("data/launches/killed"), time.Now().Add(-time.Hour)
	if err := errors.Join(os.Chtimes(live, longAgo, longAgo), os.Chtimes(killed, longAgo, longAgo)); err != nil {
		t.Fatal(err)
	}
	m.launch()
	if fspath.Exists(killed) || !fspath.Exists(live) {
		t.Errorf("killed exists = %v, live exists = %v", fspath.Exists(killed), fspath.Exists(live))
	}
}

func TestArgumentsThatWeakenTheGateAreRefused(t *testing.T) {
	m := newMachine(t, nil)
	for _, arg := range []string{
		"-y", "-dy", "--yolo", "--approval-mode=yolo", "--approvalMode", "--allowed-tools", "--policy.0=x",
		"--admin-policy", "--skip-trust", "--no-acp", "--include-directories", "--sandbox", "--",
	} {
		m.cfg.Harness.Args = []string{"--debug", arg}
		m.wantRefusal(event.CodeUnsupported, arg)
	}
	m.cfg.Harness.Args = []string{"-d", "--extensions", "yolo"}
	l, err := Prepare(m.cfg, nil)
	if err != nil || !slices.Equal(l.Command.Args[:3], m.cfg.Harness.Args) {
		t.Errorf("got %q, %v; want the arguments passed on", l.Command.Args, err)
	}
}

func TestOptionsThatWeakenTheGateAreRefused(t *testing.T) {
	m := newMachine(t, nil)
	for key, options := range map[string]map[string]any{
		"tools.allowed":      {"tools.allowed": []any{"run_shell_command"}},
		"mcpServers.x.trust": {"mcpServers": map[string]any{"x": map[string]any{"trust": true}}},
	} {
		m.cfg.Harness.Options = options
		m.wantRefusal(event.CodeUnsupported, key)
	}
}

func TestSetupsThatCannotWorkAreRefused(t *testing.T) {
	for name, test := range map[string]struct {
		file, content string
		code          event.Code
		text          string
	}{
		"bad settings": {userFile, "{\n\"a\" 1}", event.CodeError, "settings.json: hujson: line 2"},
		"no table":     {projectFile, "[]", event.CodeError, "settings.json"},
		"a bad policy": {"home/.gemini/policies/p.toml", "[[rule", event.CodeError, "p.toml"},
		"a sandbox":    {userFile, `{"tools":{"sandbox":"docker"}}`, event.CodeUnsupported, "sandbox"},
		"no login":     {userFile, `{"security":{"auth":{"selectedType":"oauth-personal"}}}`, event.CodeNeedsLogin, "Google"},
	} {
		t.Run(name, func(t *testing.T) {
			newMachine(t, map[string]string{test.file: test.content}).wantRefusal(test.code, test.text)
		})
	}
	t.Run("a comma that would lose the gate", func(t *testing.T) {
		m := newMachine(t, nil)
		m.cfg.Harness.DataDir = m.path("a,b")
		m.wantRefusal(event.CodeUnsupported, "a,b")
	})
	t.Run("a login that outranks the endpoint", func(t *testing.T) {
		m := newMachine(t, map[string]string{"system.json": `{"security":{"auth":{"selectedType":"vertex-ai"}}}`})
		m.cfg.Harness.Endpoint.URL = "http://127.0.0.1:1"
		m.wantRefusal(event.CodeUnsupported, "vertex-ai")
	})
}

func TestUsersKeyNeverGoesToAnEndpoint(t *testing.T) {
	m := newMachine(t, nil)
	m.cfg.Harness.Env = append(m.cfg.Harness.Env, "GEMINI_API_KEY=mine")
	m.cfg.Harness.Endpoint.URL = "http://127.0.0.1:1"
	if key := m.launch().Getenv("GEMINI_API_KEY"); key == "" || key == "mine" {
		t.Errorf("key = %q, want a placeholder", key)
	}
}

func TestWhatATrustedProjectOpensIsDisclosed(t *testing.T) {
	m := newMachine(t, map[string]string{
		projectFile: `{"mcpServers":{"db":{"command":"x","trust":true}},"tools":{"disableLLMCorrection":false}}`,
	})
	m.launch()
	if m.leaks != nil {
		t.Errorf("leaks of an untrusted project: %v", m.leaks)
	}
	m.cfg.Trusted = true
	m.launch()
	var got []event.Kind
	for _, leak := range m.leaks {
		got = append(got, leak.Kinds...)
	}
	if want := []event.Kind{event.Other, event.Edit}; !slices.Equal(got, want) {
		t.Errorf("leaks = %v, want %v", m.leaks, want)
	}
}

func TestUsersRulesKeepTheirOrderAndAllowNothing(t *testing.T) {
	got := adopt([]rule{
		{"toolName": "run_shell_command", "commandPrefix": "git", "decision": "allow", "priority": int64(999)},
		{"toolName": "helper", "decision": "deny", "priority": int64(0)},
		{"toolName": "*", "decision": "allow", "priority": int64(5)},
	}, []string{"helper"})
	want := []rule{
		{"toolName": "run_shell_command", "commandPrefix": "git", "decision": "ask_user", "priority": userPriority + 2},
		{"toolName": "helper", "decision": "deny", "priority": userPriority},
		{"toolName": "helper", "decision": "deny", "priority": agentPriority + 2, "subagent": "helper"},
		{"toolName": "helper", "decision": "deny", "priority": agentPriority + 2},
		{"toolName": "*", "argsPattern": anyArgs, "decision": "ask_user", "priority": userPriority + 1},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("rules (-want +got):\n%s", diff)
	}
}
