package opencode

import (
	"cmp"
	"crypto/sha256"
	_ "embed" // for the plugin
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/internal/noproxy"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/wire"
)

const (
	loopback = "127.0.0.1"
	// endpointProvider is the provider that an endpoint becomes.
	endpointProvider = "reins"

	pluginFile = "gate.js"
	// noModelsFile replaces OpenCode's catalogue of providers, which an endpoint has
	// no use for, and which takes a third of a server's memory and time to start.
	noModelsFile = "no-models.json"

	inlineConfig = "OPENCODE_CONFIG_CONTENT"
	claudeSwitch = "OPENCODE_DISABLE_CLAUDE_CODE"
)

//go:embed gate.js
var plugin string

// A launch says how to start a server. Sessions with equal launches share one.
type launch struct {
	Harness  string
	Args     []string
	Base     []string
	Env      []string
	Endpoint driver.Endpoint
	HubTools []string
	// Dir is the workspace if something would run in the server's own folder, and else empty.
	Dir string
	// Settings are those of the config files, which a server reads only once.
	Settings table
}

func (l launch) key() [sha256.Size]byte {
	text, _ := wire.Marshal(l) // all of it came from JSON or TOML
	return sha256.Sum256(text)
}

func withoutUserConfig(h driver.Harness) []string {
	return []string{
		"XDG_CONFIG_HOME=" + filepath.Join(h.DataDir, "bare-config"), "OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "OPENCODE_PERMISSION",
		claudeSwitch + "=1", "OPENCODE_DISABLE_EXTERNAL_SKILLS=1",
	}
}

func checkPassthrough(h driver.Harness) error {
	return cmp.Or(vet.Args(h, "pure", "hostname", "port", "mdns", "mdns-domain", "mdnsDomain", "cors"), vet.Options(h, "server"))
}

func launchFor(cfg driver.Config, p project, hub driver.Hub) (launch, error) {
	h := cfg.Harness
	if err := checkPassthrough(h); err != nil {
		return launch{}, err
	}
	l := launch{
		Harness: h.Name, Base: h.Env, Endpoint: h.Endpoint, HubTools: hub.Tools,
		Args: append([]string{"serve", "--hostname", loopback, "--port", "0"}, h.Args...),
		Env: append(noproxy.Env(h, loopback),
			"OPENCODE_SERVER_USERNAME", "OPENCODE_PURE", "OPENCODE_DISABLE_AUTOUPDATE=1",
			// Plugins wait for an npm install, which offline would retry for over a minute.
			"npm_config_fetch_retries=0"),
	}
	var user []layer
	var inline table
	if cfg.NoUserConfig {
		l.Env = append(l.Env, withoutUserConfig(h)...)
	} else {
		user, _ = readLayers(userFiles(h)) // OpenCode fills in variables first, and has the last word
		if text := h.Getenv(inlineConfig); text != "" && wire.Unmarshal([]byte(text), &inline) != nil {
			return l, &driver.Error{Err: fmt.Errorf("%s is not a JSON object", inlineConfig), Fix: "Mend that variable, or unset it."}
		}
	}
	if p.off != "" {
		l.Env, p.layers = append(l.Env, projectSwitch+"=1"), nil
	}
	if h.Endpoint.URL != "" {
		l.Env = append(l.Env, "OPENCODE_AUTH_CONTENT={}", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
			"OPENCODE_MODELS_PATH="+filepath.Join(h.DataDir, noModelsFile))
	}
	l.Settings = flatten(slices.Concat(user, p.layers))

	inline = merge(inline, h.Options)
	inline = merge(inline, overrides(cfg.Policy.Permission, merge(l.Settings, inline)))
	for _, name := range hub.Replaces {
		if section(flatten(p.layers), "mcp", name) == nil {
			inline = merge(inline, table{"mcp": table{name: table{"enabled": false}}})
		}
	}
	if hasPlugins(cfg, merge(l.Settings, inline)) || p.off == "" && p.plugin() != "" {
		l.Dir = cfg.Dir
	}
	// Last, so that it sees a call's arguments as the other plugins leave them.
	others, _ := inline["plugin"].([]any)
	inline["plugin"] = append(slices.Clip(others), fspath.URL(filepath.Join(h.DataDir, pluginFile)).String())
	text, err := wire.Marshal(inline)
	l.Env = append(l.Env, inlineConfig+"="+string(text))
	return l, err
}

func hasPlugins(cfg driver.Config, settings table) bool {
	user := project{layers: []layer{{inlineConfig, settings}}}
	if !cfg.NoUserConfig {
		user.folders = configDirs(cfg.Harness)
	}
	return user.plugin() != ""
}

// overrides depends on the mode only for those who have turned on what runs
// programs, so that sessions in every mode can otherwise share a server.
func overrides(mode driver.Permission, settings table) table {
	set := table{}
	if settings["snapshot"] == nil {
		set["snapshot"] = false // it copies the workspace at every step, for an undo that we never call
	}
	for _, key := range []string{"lsp", "formatter"} {
		if settings[key] != nil && settings[key] != false && (mode == driver.ReadOnly || mode == driver.NoShell) {
			set[key] = false
		}
	}
	return set
}

// originals returns what the user had in each variable of env, or nil for nothing.
func originals(h driver.Harness, env []string) map[string]*string {
	values := map[string]*string{}
	for _, entry := range env {
		name, _, _ := strings.Cut(entry, "=")
		if values[name] = nil; h.Getenv(name) != "" {
			values[name] = new(h.Getenv(name))
		}
	}
	return values
}

// writeFiles leaves alone a file that is right, as another server may be loading it.
func writeFiles(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for name, content := range map[string]string{pluginFile: plugin, noModelsFile: "{}\n"} {
		path := filepath.Join(dir, name)
		if now, _ := os.ReadFile(path); string(now) == content {
			continue
		}
		if err := atomic.WriteFile(path, strings.NewReader(content)); err != nil {
			return fmt.Errorf("writing %s: %w", path, err)
		}
	}
	return nil
}
