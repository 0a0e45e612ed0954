package opencode

import (
	"cmp"
	"crypto/sha256"
	_ "embed" // for the plugin
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/wire"
)

const (
	loopback = "127.0.0.1"
	// endpointProvider is the provider that an endpoint becomes.
	endpointProvider = "reins"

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
	// Plugin is the gate's path. A server without one gets no prompt.
	Plugin   string
	HubTools []string
	// Settings are those of the config files, which a server reads only once.
	Settings table
}

func (l launch) key() [sha256.Size]byte {
	text, _ := wire.Marshal(l) // all of it came from JSON or TOML
	return sha256.Sum256(text)
}

func baseLaunch(h driver.Harness) launch {
	return launch{
		Harness: h.Name, Base: h.Env,
		Args: []string{"serve", "--hostname", loopback, "--port", "0"},
		Env: append(bypassProxy(h),
			"OPENCODE_SERVER_USERNAME", "OPENCODE_PURE", "OPENCODE_DISABLE_AUTOUPDATE=1",
			// Plugins wait for an npm install, which offline would retry for over a minute.
			"npm_config_fetch_retries=0"),
	}
}

// archiveLaunch is for reading sessions, and loads as little as it can.
func archiveLaunch(h driver.Harness) launch {
	l := baseLaunch(h)
	l.Env = slices.Concat(l.Env, withoutUserConfig(h),
		[]string{projectSwitch + "=1", "OPENCODE_PURE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", inlineConfig + `={"snapshot":false}`})
	return l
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
	l := baseLaunch(h)
	l.Args, l.Endpoint, l.HubTools = append(l.Args, h.Args...), h.Endpoint, hub.Tools
	l.Plugin = filepath.Join(h.DataDir, "gate.js")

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
		l.Env = append(l.Env, "OPENCODE_AUTH_CONTENT={}", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1")
	}
	l.Settings = flatten(slices.Concat(user, p.layers))

	inline = merge(inline, h.Options)
	inline = merge(inline, overrides(cfg.Policy.Permission, merge(l.Settings, inline)))
	for _, name := range hub.Replaces {
		if section(flatten(p.layers), "mcp", name) == nil {
			inline = merge(inline, table{"mcp": table{name: table{"enabled": false}}})
		}
	}
	// Last, so that it sees a call's arguments as the other plugins leave them.
	others, _ := inline["plugin"].([]any)
	inline["plugin"] = append(slices.Clip(others), fileURL(l.Plugin))
	text, err := wire.Marshal(inline)
	l.Env = append(l.Env, inlineConfig+"="+string(text))
	return l, err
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

func fileURL(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// bypassProxy keeps calls to the gate away from the user's proxy.
func bypassProxy(h driver.Harness) []string {
	get := func(key string) string { return cmp.Or(h.Getenv(strings.ToLower(key)), h.Getenv(key)) }
	if get("HTTP_PROXY")+get("ALL_PROXY") == "" || get("NO_PROXY") == "*" {
		return nil
	}
	exempt := strings.TrimPrefix(get("NO_PROXY")+","+loopback, ",")
	return []string{"NO_PROXY=" + exempt, "no_proxy=" + exempt}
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

// writePlugin leaves a file that is right alone, as another server may be loading it.
func writePlugin(path string) error {
	if now, _ := os.ReadFile(path); string(now) == plugin {
		return nil
	}
	if err := atomic.WriteFile(path, strings.NewReader(plugin)); err != nil {
		return fmt.Errorf("writing the permission gate: %w", err)
	}
	return nil
}
