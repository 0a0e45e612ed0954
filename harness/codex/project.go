package codex

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/workspace"
)

const configFile = "config.toml"

// A project is the folders whose .codex Codex would load, and what we make of them.
type project struct {
	dirs []string
	// trust overrides the user's own decision in Codex, unless it is empty.
	trust string
	// off is the file for which the project is distrusted.
	off string
}

func projectOf(cfg driver.Config) project {
	var p project
	root, home := workspace.Root(cfg.Dir), codexHome(cfg.Harness)
	for dir := cfg.Dir; ; dir = filepath.Dir(dir) {
		p.dirs = append(p.dirs, dir)
		if resolved, err := filepath.EvalSymlinks(dir); err == nil && resolved != dir {
			p.dirs = append(p.dirs, resolved)
		}
		if folder := filepath.Join(dir, ".codex"); p.off == "" && !cfg.Trusted && !fspath.Same(folder, home) {
			p.off = executableConfig(folder)
		}
		if dir == root || dir == filepath.Dir(dir) {
			break
		}
	}
	switch {
	case cfg.Trusted:
		p.trust = "trusted"
	case p.off != "":
		p.trust = "untrusted"
	}
	return p
}

// distrusted reports whether Codex will distrust the project, on our word or
// the user's.
func (p project) distrusted(cfg driver.Config) bool {
	if p.trust != "" || cfg.NoUserConfig {
		return p.off != ""
	}
	var user struct {
		Projects map[string]struct {
			Trust string `toml:"trust_level"`
		}
	}
	_ = readConfig(filepath.Join(codexHome(cfg.Harness), configFile), &user) // Codex reports it better
	for _, dir := range p.dirs {
		if trust := user.Projects[dir].Trust; trust != "" {
			return trust == "untrusted"
		}
	}
	return false
}

func (p project) overrides() []string {
	if p.trust == "" {
		return nil
	}
	var entries []string
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(p.dirs))) {
		entries = append(entries, fmt.Sprintf("%s={trust_level=%s}", quote(dir), quote(p.trust)))
	}
	return []string{"projects={" + strings.Join(entries, ",") + "}"}
}

// executableConfig returns a file in a .codex folder that could start a program.
func executableConfig(folder string) string {
	for _, name := range []string{"hooks.json", "agents"} {
		if _, err := os.Stat(filepath.Join(folder, name)); err == nil {
			return filepath.Join(folder, name)
		}
	}
	var config table
	path := filepath.Join(folder, configFile)
	if readConfig(path, &config) != nil || !inert(config) {
		return path
	}
	return ""
}

// readConfig leaves v alone unless path is a file.
func readConfig(path string, v any) error {
	if info, _ := os.Stat(path); info == nil || !info.Mode().IsRegular() {
		return nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return toml.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), v)
}

// inert reports whether config has only keys known to start nothing. Many can:
// hooks, MCP servers, plugins, notify, a provider's auth, the shell's variables.
func inert(config table) bool {
	for key := range config {
		switch key {
		case "model", "review_model", "model_reasoning_effort", "model_reasoning_summary", "model_verbosity",
			"model_context_window", "model_auto_compact_token_limit", "plan_mode_reasoning_effort", "service_tier",
			"personality", "developer_instructions", "project_doc_max_bytes", "web_search", "tui",
			"approval_policy", "approvals_reviewer", "sandbox_mode", "sandbox_workspace_write": // the levers override these
		default:
			return false
		}
	}
	return true
}
