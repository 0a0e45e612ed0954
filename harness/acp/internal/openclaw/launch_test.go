package openclaw

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/conf"
	"github.com/reins/reins/internal/fspath"
)

// A bench is a user's home, and a Config that belongs to it.
type bench struct {
	driver.Config
	driver.Host
	t       *testing.T
	home    string
	notices []string
}

func (b *bench) Notify(n event.Notice) { b.notices = append(b.notices, n.Text) }

func newBench(t *testing.T, config string) *bench {
	b := &bench{t: t, home: t.TempDir()}
	b.Config = driver.Config{
		Harness: driver.Harness{Name: "openclaw", DataDir: t.TempDir(), Env: []string{"HOME=" + b.home, "USERPROFILE=" + b.home}},
		Dir:     t.TempDir(), Scope: &driver.Scope{}, Host: b,
	}
	t.Cleanup(b.release)
	if config != "" {
		b.write("openclaw.json", config)
	}
	return b
}

func (b *bench) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) release() {
	b.check(b.Scope.Close(context.Background()))
	b.Scope = &driver.Scope{}
}

// write puts a file in the user's state folder.
func (b *bench) write(name, content string) string {
	path := filepath.Join(b.home, ".openclaw", filepath.FromSlash(name))
	b.check(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)))
	return path
}

func (b *bench) store(profiles string) {
	db, err := sql.Open("sqlite", b.write("state/openclaw.sqlite", ""))
	b.check(err)
	_, err = db.ExecContext(b.t.Context(), `PRAGMA journal_mode = WAL; CREATE TABLE config_machine_state (state_key, value_json);
		INSERT INTO config_machine_state VALUES ('authProfiles.store', ?)`, `{"profiles": `+profiles+`}`)
	b.check(errors.Join(err, db.Close()))
}

func (b *bench) prepare(hub *driver.Hub) (l Launch, config conf.Table) {
	b.t.Helper()
	l, err := Prepare(b.t.Context(), b.Config, hub, "")
	b.check(err)
	content, err := os.ReadFile(driver.Harness{Env: l.Env}.Getenv("OPENCLAW_CONFIG_PATH"))
	b.check(errors.Join(err, json.Unmarshal(content, &config)))
	return l, config
}

func (b *bench) want(config conf.Table, want table) {
	b.t.Helper()
	for path, value := range want {
		if diff := cmp.Diff(value, config.Get(path)); diff != "" {
			b.t.Errorf("%s (-want +got):\n%s", path, diff)
		}
	}
}

const assistant = "\ufeff// Mine.\r\n" + `{
	gateway: {bind: 'lan', tailscale: {mode: 'funnel'}},
	channels: {discord: {token: 'secret-bot'}}, cron: {enabled: true}, commands: {bash: true},
	hooks: {token: 'secret-hook', internal: {enabled: true}},
	models: {providers: {mine: {apiKey: 'secret-key'}}},
	agents: {
		defaults: {model: {primary: 'mine/a', fallbacks: ['mine/b']}, models: {'mine/a': {agentRuntime: {id: 'claude-cli'}}}},
		entries: {aide: {default: true, name: 'Aide', cwd: '/elsewhere', sandbox: {mode: 'all'}}, other: {}},
	},
	tools: {allow: ['read', 'exec'], deny: ['web_fetch'], toolSearch: true, exec: {ask: 'always', host: 'node'}},
	plugins: {allow: ['discord', 'own'], deny: ['reins'], entries: {discord: {}, codex: {}, own: {enabled: true}}},
	mcp: {$include: './mcp.json5'},
} // The end.`

func newAssistant(t *testing.T) *bench {
	b := newBench(t, assistant)
	b.write("mcp.json5", `{servers: {Reins: {command: 'x'}, mounted: {command: 'y'}, kept: {command: 'z'},}}`)
	return b
}

func TestSafetyTheGatewayIsPrivate(t *testing.T) {
	b := newAssistant(t)
	own := filepath.Dir(b.write("extensions/own/"+manifest, `{"id": "own"}`))
	b.write("npm/projects/p/node_modules/@openclaw/slack/"+manifest, `{"id": "slack", "channels": ["slack"]}`)
	b.Harness.Options = map[string]any{"agents.defaults.cwd": "/", "plugins.enabled": true, "agents.defaults.timeoutSeconds": 5}
	l, config := b.prepare(&driver.Hub{Name: "reins", URL: "http://hub", Token: "secret-hub", Replaces: []string{"mounted"}})

	b.want(config, table{
		"gateway.bind": "loopback", "gateway.tailscale": nil, "channels": nil, "cron": nil, "commands.bash": nil, "hooks.token": nil,
		"hooks.internal.enabled": true, "agents.defaults.timeoutSeconds": 5.0, "agents.defaults.cwd": b.Dir,
		"agents.defaults.models": table{"mine/a": table{}},
		"agents.entries":         table{"main": table{"name": "Aide", "skills": []any{}}},
		"tools.allow":            []any{"read", "exec", "reins__*"}, "tools.toolSearch": false,
		"tools.exec":    table{"mode": "full", "host": "gateway", "notifyOnExit": false},
		"plugins.allow": []any{"own", "reins"}, "plugins.entries.codex": nil, "plugins.entries.discord": nil,
		"mcp.servers.Reins": nil, "mcp.servers.mounted": nil, "mcp.servers.kept.command": "z", "mcp.servers.reins.url": "http://hub",
	})
	if paths := config.Texts("plugins.load.paths"); len(paths) != 2 || paths[0] != own || !fspath.Exists(filepath.Join(paths[1], manifest)) {
		t.Errorf("the plugins are %q, want the user's own and ours", paths)
	}
	if slices.Contains(config.Texts("plugins.deny"), pluginID) {
		t.Error("the user's config keeps the gate out")
	}
	command := strings.Join(slices.Concat(l.Args, l.Env), " ")
	if strings.Contains(command, "secret") || strings.Contains(command, config.Text("gateway.auth.token")) {
		t.Errorf("a token is in %s", command)
	}
	if got := strings.Join(b.notices, " "); !strings.Contains(got, "agentRuntime") || !strings.Contains(got, "sandbox") {
		t.Errorf("the notices are %q, want one of the runtime and one of the sandbox", got)
	}
}

func TestSafetyModesHideTools(t *testing.T) {
	for permission, want := range map[driver.Permission][]string{
		driver.Ask: {"web_fetch"}, driver.Auto: {"web_fetch"},
		driver.NoShell: {"web_fetch", "exec"}, driver.ReadOnly: {"web_fetch", "exec", "write"},
	} {
		b := newAssistant(t)
		b.Policy.Permission = permission
		_, config := b.prepare(nil)
		got := slices.DeleteFunc(config.Texts("tools.deny"), func(name string) bool {
			return !slices.Contains([]string{"web_fetch", "exec", "write", "read"}, name)
		})
		if !slices.Equal(got, want) {
			t.Errorf("%s hides %q, want %q", permission, got, want)
		}
	}
}

func TestSafetyAnEndpointGetsNoOtherKey(t *testing.T) {
	b := newAssistant(t)
	b.store(`{"a": {"type": "api_key", "provider": "openai", "key": "secret-stored"}}`)
	b.Harness.Endpoint, b.Model = driver.Endpoint{URL: "http://model", APIKey: "a${HOME}"}, "m"
	_, config := b.prepare(nil)
	b.want(config, table{"agents.defaults.model": table{"primary": "endpoint/m"}, "models.providers.endpoint.apiKey": "a$${HOME}"})
	if content, _ := json.Marshal(config); strings.Contains(string(content), "secret-") {
		t.Errorf("the config holds a key of the user's: %s", content)
	}
}

func TestNoUserConfigKeepsTheLogin(t *testing.T) {
	b := newAssistant(t)
	b.NoUserConfig = true
	_, config := b.prepare(nil)
	b.want(config, table{"mcp": nil, "hooks": nil, "models.providers.mine.apiKey": "secret-key", "agents.entries.main.model.primary": "mine/a"})
}

func TestOpenAIsModelsNeedNoCodex(t *testing.T) {
	b := newBench(t, `{models: {providers: {openai: {apiKey: 'k'}}}, agents: {defaults: {models: {'openai/x': {agentRuntime: {id: 'auto'}}}}}}`)
	_, config := b.prepare(nil)
	b.want(config, table{
		"models.providers.openai": table{"apiKey": "k", "agentRuntime": table{"id": "openclaw"}},
		"agents.defaults.models":  table{"openai/x": table{}},
	})
	if len(b.notices) > 0 {
		t.Errorf("the notices are %q, though no other runtime was named", b.notices)
	}
}

func TestSafetyOpenAIsModelsDoNotSearchPastTheGate(t *testing.T) {
	b := newBench(t, `{tools: {byProvider: {'OpenAI/gpt-5.5': {deny: ['exec']}, xai: {}}}}`)
	_, config := b.prepare(nil)
	b.want(config, table{"tools.byProvider": table{
		"openai": table{"deny": []any{"web_search"}}, "OpenAI/gpt-5.5": table{"deny": []any{"exec", "web_search"}}, "xai": table{},
	}})

	b = newBench(t, `{tools: {web: {search: {provider: 'brave'}}}}`)
	_, config = b.prepare(nil)
	b.want(config, table{"tools.byProvider": nil})
}

func TestStoredKeysAreLent(t *testing.T) {
	b := newBench(t, `{auth: {order: {anthropic: ['second', 'first']}}, agents: {defaults: {model: 'openai/x'}},
		models: {providers: {mine: {apiKey: 'named'}}}}`)
	b.store(`{
		"first": {"type": "api_key", "provider": "anthropic", "key": "one"},
		"second": {"type": "token", "provider": "anthropic", "token": "two"},
		"plan": {"type": "oauth", "provider": "openai", "access": "three", "refresh": "four"},
		"old": {"type": "token", "provider": "xai", "token": "five", "expires": 1},
		"named": {"type": "api_key", "provider": "mine", "key": "seven"},
		"odd": {"type": "api_key", "provider": "unheard-of", "key": "six"}}`)
	_, config := b.prepare(nil)
	b.want(config, table{"models.providers": table{
		"anthropic": table{"apiKey": "two"}, "mine": table{"apiKey": "seven"}, "openai": table{"agentRuntime": table{"id": "openclaw"}},
	}})
	if files, _ := os.ReadDir(filepath.Join(b.home, ".openclaw", "state")); len(files) != 1 {
		t.Errorf("reading the store left %v", files)
	}

	u, err := readUser(b.Harness)
	b.check(err)
	_, err = u.auth(t.Context())
	if cause, ok := errors.AsType[*driver.Error](err); !ok || cause.Code != event.CodeNeedsLogin || !strings.Contains(err.Error(), "OAuth") {
		t.Errorf("with only OAuth for the default model, the error is %v", err)
	}
}

func TestBadInputIsNamed(t *testing.T) {
	for want, spoil := range map[string]func(*bench){
		"--bind":           func(b *bench) { b.Harness.Args = []string{"--bind=lan"} },
		"gateway.port":     func(b *bench) { b.Harness.Options = map[string]any{"gateway.port": 1} },
		"no default model": func(b *bench) { b.Harness.Endpoint.URL = "http://model" },
		"openclaw.json":    func(b *bench) { b.write("openclaw.json", "{a: ") },
		"holds no object":  func(b *bench) { b.write("openclaw.json", "[]") },
		"missing.json5":    func(b *bench) { b.write("openclaw.json", "{$include: 'missing.json5'}") },
		"in a circle":      func(b *bench) { b.write("openclaw.json", "{$include: 'openclaw.json'}") },
	} {
		b := newBench(t, "")
		spoil(b)
		_, err := Prepare(t.Context(), b.Config, nil, "")
		if cause, ok := errors.AsType[*driver.Error](err); !ok || cause.Fix == "" || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q and a fix", err, want)
		}
	}
}

func TestASessionOutlivesItsSecrets(t *testing.T) {
	b := newBench(t, "")
	b.write(".env", "KEY=secret\r\nexport OPENCLAW_GATEWAY_PORT=1\r\n")
	unused, _ := b.prepare(nil)
	l, _ := b.prepare(nil)
	s := sessionOf(b.Harness, l.Session)
	if content, _ := os.ReadFile(s.dotenv()); strings.TrimSpace(string(content)) != "KEY=secret" {
		t.Errorf("the gateway's .env holds %q", content)
	}
	record, _ := json.Marshal(table{"dir": b.Dir, "prompt": "hello"})
	b.check(os.WriteFile(s.record(), record, 0o600))
	b.release()
	if fspath.Exists(s.launch()) || fspath.Exists(s.dotenv()) || fspath.Exists(string(sessionOf(b.Harness, unused.Session))) {
		t.Error("a secret or a session without a prompt is left")
	}
	if diff := cmp.Diff([]driver.NativeSession{{ID: l.Session, Title: "hello"}}, Sessions(b.Config)); diff != "" {
		t.Errorf("sessions (-want +got):\n%s", diff)
	}

	b.check(os.Mkdir(s.launch(), 0o700)) // as a killed process leaves it
	if b.prepare(nil); fspath.Exists(s.launch()) {
		t.Error("the next launch leaves a dead one's secrets")
	}
	for id, want := range map[string]error{l.Session: nil, unused.Session: driver.ErrSessionGone, "x/../" + l.Session: driver.ErrSessionGone} {
		if _, err := Prepare(t.Context(), b.Config, nil, id); !errors.Is(err, want) {
			t.Errorf("resuming %s gives %v, want %v", id, err, want)
		}
	}
}

func TestMCPServers(t *testing.T) {
	b := newBench(t, `{mcp: {servers: {
		a: {command: 'a', args: ['b'], env: {N: 1}}, off: {command: 'c', enabled: false},
		d: {url: 'http://d', transport: 'streamable-http', headers: {K: '${K}'}}, e: {url: 'http://e', auth: 'oauth'}}}}`)
	got, err := MCPServers(b.Harness)
	b.check(err)
	want := []driver.MCPServer{
		{Name: "a", Command: []string{"a", "b"}, Env: map[string]string{"N": "1"}},
		{Name: "d", URL: "http://d", Headers: map[string]string{"K": "${K}"}},
		{Name: "e", URL: "http://e", SSE: true, Limit: "OpenClaw holds its login"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
