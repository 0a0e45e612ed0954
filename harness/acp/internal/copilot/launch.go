// Package copilot prepares a GitHub Copilot CLI process: its arguments, the plugin
// that holds the gate, and what an untrusted project may not bring along.
package copilot

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/scratch"
	"github.com/reins/reins/harness/internal/vet"
)

// A Setup is what Copilot CLI is launched for.
type Setup struct {
	driver.Config
	// Hub may be nil.
	Hub          *driver.Hub
	Instructions string
	// Gate is the URL that each call is posted to. It is empty if no prompt will be sent.
	Gate string
}

// A Launch is how to start Copilot CLI.
type Launch struct {
	Command driver.Command
	// Auth names what pays for a turn.
	Auth string
	// Model is that of a provider other than GitHub, for which it lists none.
	Model string
}

// Unnamed stands in for a model until a turn names one, as it will not start without.
const Unnamed = "unnamed"

// HookLimit is how long it waits for the gate: about the longest that fits a 32-bit timer.
const HookLimit = 2_000_000 * time.Second

type object = map[string]any

// Prepare writes what the process needs into a folder of the Scope, and tells the
// Host what is switched off and what is left open.
func Prepare(s Setup) (Launch, error) {
	if err := cmp.Or(checkNative(s.Harness), s.guardProject()); err != nil {
		return Launch{}, err
	}
	dir, err := scratch.Make(s.Config)
	if err != nil {
		return Launch{}, err
	}
	l := Launch{Command: driver.Command{
		Args: slices.Concat(s.Harness.Args, []string{"--acp", "--no-auto-update", "--disallow-temp-dir"}, s.toolFlags()),
		Env:  []string{"COPILOT_ALLOW_ALL", "COPILOT_ASSISTED_APPROVAL"},
		Dir:  s.Dir,
	}}
	if s.Effort != "" {
		l.addArgs("--reasoning-effort=" + s.Effort)
	}
	err = errors.Join(s.chooseProvider(&l, dir), s.installGate(&l, dir), s.connectServers(&l, dir), s.instruct(&l, dir))
	return l, err
}

func (l *Launch) addArgs(args ...string) { l.Command.Args = append(l.Command.Args, args...) }
func (l *Launch) addEnv(env ...string)   { l.Command.Env = append(l.Command.Env, env...) }

// checkNative refuses what would skip asking or take the session away from Reins.
func checkNative(h driver.Harness) error {
	return cmp.Or(vet.Options(h, "allow_all", "mode"), vet.Args(h,
		"allow-all", "allow-all-tools", "allow-all-paths", "allow-all-urls", "allow-tool", "allow-url", "yolo",
		"assisted-approval", "autopilot", "mode", "plan", "fleet", "trust-folder", "add-dir", "C", "worktree", "w",
		"acp", "p", "prompt", "i", "interactive", "r", "resume", "continue", "connect", "session-id",
		"remote", "environment-host", "model", "reasoning-effort"))
}

// toolFlags hides the tools that the mode forbids or the hub replaces.
func (s Setup) toolFlags() (flags []string) {
	hidden := s.projectTools()
	if s.Hub != nil && !s.Hub.KeepNative {
		hidden = append(hidden, "task", "read_agent", "list_agents", "write_agent", "sql", "skill", "ask_user")
	}
	switch s.Policy.Permission {
	case driver.ReadOnly:
		hidden = append(hidden, "create", "edit", "apply_patch")
		flags = append(flags, "--deny-tool=write")
		fallthrough
	case driver.NoShell:
		for _, shell := range []string{"bash", "powershell"} {
			hidden = append(hidden, shell, "read_"+shell, "write_"+shell, "stop_"+shell, "list_"+shell)
		}
		flags = append(flags, "--deny-tool=shell")
	default:
	}
	if hidden != nil {
		flags = append(flags, "--excluded-tools="+strings.Join(hidden, ","))
	}
	return flags
}

func (s Setup) chooseProvider(l *Launch, dir string) error {
	const prefix = "COPILOT_PROVIDER_"
	h := s.Harness
	hasOwn := h.Getenv(prefix+"BASE_URL") != ""
	if h.Endpoint.URL == "" && !hasOwn {
		l.Auth = "GitHub login"
		for _, token := range []string{"GITHUB_TOKEN", "GH_TOKEN", "COPILOT_GITHUB_TOKEN"} { // the last one wins
			if h.Getenv(token) != "" {
				l.Auth = token
			}
		}
		return nil
	}
	l.Auth, l.Model = prefix+"BASE_URL", cmp.Or(h.Getenv("COPILOT_MODEL"), h.Getenv(prefix+"MODEL_ID"), Unnamed)
	l.addEnv("COPILOT_MODEL=" + cmp.Or(s.Model, l.Model)) // with --model, one that it does not know takes no effort
	l.addArgs("--secret-env-vars=" + prefix + "API_KEY")
	if h.Endpoint.URL == "" {
		return nil
	}

	// The keys and settings of the user's own provider must not reach this one.
	for _, entry := range h.Env {
		if name, _, _ := strings.Cut(entry, "="); hasOwn && strings.HasPrefix(name, prefix) {
			l.addEnv(name)
		}
	}
	providers := filepath.Join(dir, "providers.json")
	l.Auth = "endpoint"
	l.addEnv(prefix+"API_KEY_COMMAND", prefix+"BEARER_TOKEN", prefix+"GHES_HOST", prefix+"GHES_TOKEN", "COPILOT_PROVIDERS_CONFIG="+providers,
		prefix+"BASE_URL="+h.Endpoint.URL+"/v1", prefix+"API_KEY="+cmp.Or(h.Endpoint.APIKey, "none"))
	return scratch.WriteJSON(providers, object{})
}

// installGate adds a plugin, as its hook runs after the user's and the project's,
// sees their changes to a call, and outlasts disableAllHooks.
func (s Setup) installGate(l *Launch, dir string) error {
	if s.Gate == "" {
		return nil
	}
	plugin := filepath.Join(dir, "gate")
	l.addArgs("--plugin-dir=" + plugin)
	l.addEnv("COPILOT_HOOK_ALLOW_LOCALHOST=1", "COPILOT_HOOK_ALLOW_HTTP_AUTH_HOOKS=1")
	hooks := object{"preToolUse": []object{{"type": "http", "url": s.Gate, "timeoutSec": int(HookLimit.Seconds())}}}
	return errors.Join(os.Mkdir(plugin, 0o700),
		scratch.WriteJSON(filepath.Join(plugin, "plugin.json"), object{"name": "reins-gate", "hooks": "hooks.json"}),
		scratch.WriteJSON(filepath.Join(plugin, "hooks.json"), object{"version": 1, "hooks": hooks}))
}

// connectServers names the hub in a file: a server given over ACP would lose to
// one of the user's with the same name.
func (s Setup) connectServers(l *Launch, dir string) error {
	var off []string
	if s.NoUserConfig {
		servers, _ := MCPServers(s.Harness) // Copilot CLI could not start them either
		for _, server := range servers {
			off = append(off, server.Name)
		}
		s.Host.Notify(event.Notice{
			Topic: "user_config",
			Text:  "Copilot CLI runs without your MCP servers, but with your settings, hooks and plugins: they share a folder with its login.",
		})
	}
	if s.Hub != nil {
		off = slices.DeleteFunc(append(off, s.Hub.Replaces...), func(name string) bool { return name == s.Hub.Name })
	}
	for _, name := range off {
		l.addArgs("--disable-mcp-server=" + name)
	}
	if s.Hub == nil {
		return nil
	}
	path := filepath.Join(dir, "mcp.json")
	l.addArgs("--additional-mcp-config=@"+path, "--enable-mcp-server="+s.Hub.Name)
	return scratch.WriteJSON(path, object{"mcpServers": object{s.Hub.Name: object{
		"type": "http", "url": s.Hub.URL, "tools": []string{"*"}, "headers": object{"Authorization": "Bearer " + s.Hub.Token},
	}}})
}

func (s Setup) instruct(l *Launch, dir string) error {
	if s.Instructions == "" {
		return nil
	}
	const variable = "COPILOT_CUSTOM_INSTRUCTIONS_DIRS"
	l.addEnv(variable + "=" + strings.TrimPrefix(s.Harness.Getenv(variable)+","+dir, ","))
	folder := filepath.Join(dir, ".github", "instructions")
	return errors.Join(os.MkdirAll(folder, 0o700),
		os.WriteFile(filepath.Join(folder, "reins.instructions.md"), []byte("---\napplyTo: \"**\"\n---\n"+s.Instructions), 0o600))
}
