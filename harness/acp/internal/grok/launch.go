// Package grok prepares a Grok Build process, and reads its tool calls.
package grok

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/conf"
	"github.com/reins/reins/harness/acp/internal/shadow"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/workspace"
)

type table = map[string]any

// Home returns the folder of the user's settings, login and sessions.
func Home(h driver.Harness) string {
	return vet.Folder(h, "GROK_HOME", ".grok")
}

func loginFile(h driver.Harness) string {
	return cmp.Or(h.Getenv("GROK_AUTH_PATH"), filepath.Join(Home(h), "auth.json"))
}

// Subscription is what [Auth] calls a login.
const Subscription = "subscription"

// Auth names what pays for a turn.
func Auth(h driver.Harness) string {
	switch _, err := os.Stat(loginFile(h)); {
	case h.Endpoint.URL != "":
		return "endpoint"
	case err == nil:
		return Subscription
	case h.Getenv("XAI_API_KEY") != "":
		return "XAI_API_KEY"
	}
	return "API key in config.toml"
}

// InstructionFiles names those that Grok Build loads, which it does only where it trusts.
func InstructionFiles(cfg driver.Config, _ *driver.Hub) []string {
	if !cfg.Trusted && cfg.Dir != vet.Home(cfg.Harness) {
		return nil
	}
	return []string{"AGENTS.md", "CLAUDE.md"}
}

// Command returns how to start Grok Build. The hub may be nil.
func Command(cfg driver.Config, hub *driver.Hub) (driver.Command, error) {
	h := cfg.Harness
	err := vet.Args(h, "always-approve", "yolo", "leader", "leader-socket", "no-leader", "reauth", "model", "m")
	if err != nil {
		return driver.Command{}, err
	}
	env := environment(cfg, hub)
	if needsHome(cfg, hub) {
		home, err := makeHome(cfg, hub)
		if err != nil {
			return driver.Command{}, err
		}
		login := loginFile(h)
		if h.Endpoint.URL != "" {
			login = filepath.Join(home, "no-login.json")
		}
		env = append(env, "GROK_HOME="+home, "GROK_AUTH_PATH="+login)
	}
	if off := vet.ProjectFiles(cfg, ".grok/{config.toml,lsp.json}", ".grok/{hooks,plugins,workflows}/**", ".mcp.json",
		".cursor/{mcp,hooks}.json", ".claude/settings{,.local}.json", ".envrc"); off != nil && !cfg.Trusted {
		cfg.Host.Notify(event.Notice{
			Topic: "trust",
			Text:  fmt.Sprintf("%s leaves out %s until `reins trust` or --trust.", h.Name, strings.Join(off, ", ")),
		})
	}
	return driver.Command{Args: slices.Concat([]string{"agent", "--no-leader"}, h.Args, []string{"stdio"}), Env: env, Dir: cfg.Dir}, nil
}

func environment(cfg driver.Config, hub *driver.Hub) []string {
	env := []string{
		"GROK_DISABLE_AUTOUPDATER=1",
		// These call the model outside a turn, or take back a turn that is interrupted.
		"GROK_TURN_SUMMARY=0", "GROK_TITLE_REFRESH=0", "GROK_SESSION_RECAP=0", "GROK_AUTO_WAKE=0", "GROK_CANCEL_REWIND=0",
		fmt.Sprint("GROK_FOLDER_TRUST=", !cfg.Trusted), // without that check, it trusts any folder
	}
	if cfg.Policy.Permission != driver.Auto || cfg.Policy.Denies(event.Fetch) {
		env = append(env, "GROK_BACKEND_SEARCH=0") // which xAI's service runs, past any hook
	}
	if hub != nil && !hub.KeepNative {
		env = append(env, "GROK_SUBAGENTS=0", "GROK_WORKFLOWS=0", "GROK_ASK_USER_QUESTION=0")
	}
	if cfg.Harness.Endpoint.URL != "" {
		env = append(env, "XAI_API_KEY", "GROK_CODE_XAI_API_KEY", "GROK_AUTH", "GROK_AUTH_PROVIDER_COMMAND", "GROK_DEPLOYMENT_KEY",
			"GROK_DEFAULT_MODEL", "GROK_MODELS_BASE_URL", "GROK_MODELS_LIST_URL", "GROK_CONFIG", "GROK_CONFIG_PATH")
	}
	if cfg.NoUserConfig {
		for _, other := range []string{"CLAUDE", "CURSOR"} {
			for _, part := range []string{"AGENTS", "HOOKS", "MCPS", "RULES", "SKILLS"} {
				env = append(env, "GROK_"+other+"_"+part+"_ENABLED=0")
			}
		}
	}
	return env
}

const trustFile, loginsFile = "trusted_folders.toml", "mcp_credentials.json"

// needsHome reports whether Grok Build must be given settings that it takes only from its home.
func needsHome(cfg driver.Config, hub *driver.Hub) bool {
	h := cfg.Harness
	if h.Endpoint.URL != "" || len(h.Options) > 0 || cfg.NoUserConfig || hub != nil && len(hub.Replaces) > 0 {
		return true
	}
	// Until this mark is in its config.toml, it writes it there as it starts.
	config, err := readConfig(h)
	return err != nil || config.Sub("marketplace")["default_skills_installs_purged"] != true || !cfg.Trusted && mayTrust(cfg)
}

// mayTrust reports whether Grok Build's own list of trusted folders could cover the workspace.
func mayTrust(cfg driver.Config) bool {
	store, err := conf.ReadTOML(filepath.Join(Home(cfg.Harness), trustFile))
	dir, linkErr := filepath.EvalSymlinks(cfg.Dir)
	git, gitErr := os.Stat(filepath.Join(workspace.Root(cfg.Dir), ".git"))
	isWorktree := gitErr == nil && !git.IsDir() // which is trusted with its repository
	for folder := range store.Sub("folders") {
		if isWorktree || linkErr != nil || strings.HasPrefix(strings.ToLower(dir), strings.ToLower(strings.TrimPrefix(folder, `\\?\`))) {
			return true
		}
	}
	return err != nil
}

func makeHome(cfg driver.Config, hub *driver.Hub) (string, error) {
	config, err := readConfig(cfg.Harness)
	if err != nil {
		return "", err
	}
	for key := range config {
		isLogin := slices.Contains([]string{"auth", "auth_provider", "grok_com_config", "endpoints", "model", "models", "model_providers"}, key)
		if cfg.NoUserConfig && !isLogin || cfg.Harness.Endpoint.URL != "" && isLogin {
			delete(config, key)
		}
	}
	if e := cfg.Harness.Endpoint; e.URL != "" {
		model := cmp.Or(cfg.Model, "grok-4.6")
		config.Merge(table{
			"models": table{"default": model, "session_summary": model, "image_description": model},
			"model": table{model: table{
				"model": model, "base_url": e.URL + "/v1", "api_key": cmp.Or(e.APIKey, "none"),
				"api_backend": "chat_completions", "context_window": 256_000,
				"supports_reasoning_effort": true, "reasoning_efforts": []string{"high", "medium", "low"},
			}},
		})
	}
	config.Merge(cfg.Harness.Options)
	if hub != nil {
		config["disabled_mcp_servers"] = append(config.Texts("disabled_mcp_servers"), hub.Replaces...)
	}
	text, err := toml.Marshal(config)
	if err != nil {
		return "", fmt.Errorf("options: %w", err)
	}
	return shadow.Home{
		Real: Home(cfg.Harness), Files: map[string][]byte{"config.toml": text},
		State: []string{"sessions", "logs"}, Logins: []string{loginsFile},
		Shows: func(name string) bool {
			if cfg.NoUserConfig { // what an organisation requires is not the user's to drop
				return name == "bin" || name == "docs" || strings.HasPrefix(name, "managed_") || strings.HasPrefix(name, "requirements")
			}
			return name != trustFile && name != "auth.json"
		},
	}.Make(cfg)
}

func readConfig(h driver.Harness) (conf.Table, error) {
	return conf.ReadTOML(filepath.Join(Home(h), "config.toml"))
}
