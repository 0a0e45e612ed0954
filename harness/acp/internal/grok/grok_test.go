package grok

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/conf"
	"github.com/reins/reins/internal/proc"
	"github.com/reins/reins/internal/wire"
)

// configWith returns one whose user has these files in Grok Build's home.
func configWith(t *testing.T, files map[string]string) driver.Config {
	home := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(home, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	h := driver.Harness{Env: []string{"GROK_HOME=" + home, "HOME=/home/me", "XAI_API_KEY=own"}, DataDir: t.TempDir()}
	cfg := driver.Config{Harness: h, Dir: t.TempDir(), Scope: &driver.Scope{}}
	t.Cleanup(func() { _ = cfg.Scope.Close(t.Context()) })
	return cfg
}

// launched returns the harness as its process would see itself.
func launched(t *testing.T, cfg driver.Config, hub *driver.Hub) driver.Harness {
	command, err := Command(cfg, hub)
	if err != nil {
		t.Fatal(err)
	}
	return driver.Harness{Env: proc.Environ(cfg.Harness.Env, command.Env)}
}

const marked = "[marketplace]\ndefault_skills_installs_purged = true\n"

func TestUsersHomeServesWhereItCan(t *testing.T) {
	cfg := configWith(t, map[string]string{"config.toml": marked, trustFile: "[folders.'/elsewhere']\ntrusted = true"})
	if got := Home(launched(t, cfg, &driver.Hub{})); got != Home(cfg.Harness) {
		t.Errorf("got the home %s, want the user's", got)
	}
	cfg.Harness.Args = []string{"--yolo"}
	if _, err := Command(cfg, nil); err == nil {
		t.Error("--yolo was passed on")
	}
}

func TestSafetyEndpointGetsNoKeyOfTheUsers(t *testing.T) {
	cfg := configWith(t, map[string]string{"auth.json": "own", "config.toml": "[models.extra_headers]\nx = 'own'\n[model.m]\nenv_key = 'own'"})
	cfg.Model, cfg.Harness.Endpoint = "m", driver.Endpoint{URL: "http://127.0.0.1:1"}
	h := launched(t, cfg, nil)
	config, _ := os.ReadFile(filepath.Join(Home(h), "config.toml"))
	if _, err := os.Stat(loginFile(h)); err == nil || h.Getenv("XAI_API_KEY") != "" || strings.Contains(string(config), "own") {
		t.Errorf("the process has a login, a key or these settings:\n%s", config)
	}
}

func TestServersThatTheHubReplaces(t *testing.T) {
	cfg := configWith(t, map[string]string{loginsFile: `{"web:http://w":{}}`, "config.toml": marked + `
[mcp_servers]
files = { command = "fs", args = ["."], env = { A = "b" } }
off = { command = "x", enabled = false }
web = { url = "http://w", bearer_token_env_var = "T" }`})
	got, err := MCPServers(cfg.Harness)
	want := []driver.MCPServer{
		{Name: "files", Command: []string{"fs", "."}, Env: map[string]string{"A": "b"}},
		{Name: "web", URL: "http://w", Headers: map[string]string{"Authorization": "Bearer ${T}"}, Limit: "Grok Build holds its login"},
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" || err != nil {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}

	home := Home(launched(t, cfg, &driver.Hub{Replaces: []string{"files"}}))
	if config, err := conf.ReadTOML(filepath.Join(home, "config.toml")); !slices.Equal(config.Texts("disabled_mcp_servers"), []string{"files"}) {
		t.Errorf("got %v, %v, want files disabled", config, err)
	}
	renewed := filepath.Join(home, loginsFile)
	for _, err := range []error{os.Remove(renewed), os.WriteFile(renewed, []byte("renewed"), 0o600), cfg.Scope.Close(t.Context())} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if kept, _ := os.ReadFile(filepath.Join(Home(cfg.Harness), loginsFile)); string(kept) != "renewed" {
		t.Errorf("the user has the login %q, want the renewed one", kept)
	}
}

func TestSafetyActions(t *testing.T) {
	cfg := configWith(t, map[string]string{"secret": ""})
	secret := filepath.Join(Home(cfg.Harness), "secret")
	for _, test := range []struct {
		name, input string
		kind        event.Kind
		inert       bool
		paths       []string
	}{
		{"read_file", `{"target_file":" '~/x' "}`, event.Read, false, []string{"/home/me/x"}},
		{"read_file", `{"target_file":"'link\\n'"}`, event.Read, false, []string{"/"}},
		{"grep", `{"pattern":"x"}`, event.Read, false, []string{"."}},
		{"grep", `"cut short"`, event.Read, false, nil},
		{"monitor", `{"command":"ls"}`, event.Shell, false, nil},
		{"spawn_subagent", `{"prompt":"look"}`, event.Other, true, nil},
		{"spawn_subagent", `{"isolation":"worktree"}`, event.Other, false, nil},
		{"spawn_subagent", `{"prompt":"@` + secret + `"}`, event.Read, false, []string{secret}},
		{"server__read_file", `{}`, event.Other, false, nil},
	} {
		a := Call{Name: test.name, Input: wire.Raw(test.input)}.Action(cfg.Harness)
		if a.Kind != test.kind || a.Inert != test.inert || !slices.Equal(a.Paths, test.paths) {
			t.Errorf("%s %s: got %+v", test.name, test.input, a)
		}
	}
}

func TestSafetyOnlyMentionsOfFilesAreDefused(t *testing.T) {
	dir := Home(configWith(t, map[string]string{"a": ""}).Harness)
	got, _ := Defuse("@a @ a @a:L1-L2 @@a @property me@example.com @", dir)
	if want := strings.ReplaceAll("@|a @| a @|a:L1-L2 @|@|a @property me@example.com @", "|", "\u2060"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
