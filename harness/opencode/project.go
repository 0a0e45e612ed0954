package opencode

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/wire"
	"github.com/reins/reins/internal/workspace"
)

const projectSwitch = "OPENCODE_DISABLE_PROJECT_CONFIG"

// A project is the config that OpenCode would load from a workspace.
type project struct {
	// dirs lead from the workspace to the top of its checkout, or else of the disk.
	dirs []string
	// folders are the .opencode folders in them.
	folders []string
	layers  []layer
	// off tells the person why none of it is loaded, if that is so.
	off string
}

// projectOf fails for an untrusted project whose code would run all the same.
func projectOf(cfg driver.Config) (project, error) {
	var p project
	root, home := workspace.Root(cfg.Dir), fspath.Real(vet.Home(cfg.Harness))
	var paths []string
	for dir := fspath.Real(cfg.Dir); ; dir = filepath.Dir(dir) {
		p.dirs, paths = append(p.dirs, dir), append(configFiles(dir), paths...)
		if folder := filepath.Join(dir, ".opencode"); dir != home && fspath.Exists(folder) {
			p.folders, paths = append(p.folders, folder), append(configFiles(folder), paths...)
		}
		if dir == filepath.Dir(dir) || dir == root && fspath.Exists(filepath.Join(root, ".git")) {
			break
		}
	}
	var unreadable error
	p.layers, unreadable = readLayers(paths)
	if !cfg.Trusted {
		if unreadable != nil {
			return p, unreadable
		}
		if path := p.plugin(); path != "" {
			return p, &driver.Error{
				Code: event.CodeUnsupported,
				Err:  fmt.Errorf("would load plugins from %s, and this project is not trusted", path),
				Fix:  "Read them, then run `reins trust` or pass --trust.",
			}
		}
		if path := p.executable(); path != "" {
			p.off = fmt.Sprintf("This project's OpenCode config is off, because %s could start a program or read a secret. Run `reins trust` to allow it.", path)
		}
	}
	if path := p.untidy(); path != "" && p.off == "" && cfg.Policy.Permission == driver.ReadOnly {
		p.off = fmt.Sprintf("This project's OpenCode config is off in a read-only run, because OpenCode would write to %s as it loads it.", path)
	}
	return p, nil
}

// plugin returns a source of plugins. OpenCode imports those in spite of [projectSwitch].
func (p project) plugin() string {
	for _, l := range p.layers {
		for _, key := range []string{"plugin", "plugins"} {
			if list, isList := l.settings[key].([]any); len(list) > 0 || !isList && l.settings[key] != nil {
				return l.path
			}
		}
	}
	return p.inFolders(func(path string) bool {
		entries, _ := os.ReadDir(path) // then OpenCode finds none either
		return len(entries) > 0
	}, "plugin", "plugins")
}

func (p project) executable() string {
	for _, l := range p.layers {
		if !p.inert(l.settings) {
			return l.path
		}
	}
	// OpenCode writes a package.json itself, and installs what that lists.
	return p.inFolders(func(path string) bool { return fspath.Exists(path) && !ownPackage(path) }, "tool", "tools", ".npmrc", "package.json")
}

func ownPackage(path string) bool {
	var manifest map[string]map[string]string
	if filepath.Base(path) != "package.json" || vet.ReadJSON(path, &manifest) != nil {
		return false
	}
	version := manifest["dependencies"]["@opencode-ai/plugin"]
	return len(manifest) == 1 && len(manifest["dependencies"]) == 1 && version != "" && strings.Trim(version, "0123456789.") == ""
}

// inert reports whether settings have only keys known to start nothing, and name
// no file but the project's own Markdown. The commands in a command's template are gated.
func (p project) inert(settings table) bool {
	if text, _ := wire.Marshal(settings); strings.Contains(string(text), "{file:") || strings.Contains(string(text), "{env:") {
		return false
	}
	outside := func(entry any) bool {
		path, _ := entry.(string)
		return !filepath.IsLocal(path) || strings.ContainsAny(path, "~:{") || filepath.Ext(path) != ".md" || p.linked(path)
	}
	for key, value := range settings {
		switch key {
		case "$schema", "model", "small_model", "default_agent", "agent", "mode", "command", "permission", "tools",
			"compaction", "tool_output", "watcher", "autoupdate", "theme", "keybinds", "tui", "username", "plugin", "plugins":
		case "instructions":
			if list, _ := value.([]any); slices.ContainsFunc(list, outside) {
				return false
			}
		default:
			return false
		}
	}
	return true
}

// linked reports whether a pattern matches a file by way of a symbolic link.
func (p project) linked(pattern string) bool {
	return slices.ContainsFunc(p.dirs, func(dir string) bool {
		names, err := doublestar.Glob(os.DirFS(dir), filepath.ToSlash(filepath.Clean(pattern)))
		return err != nil || slices.ContainsFunc(names, func(name string) bool {
			return fspath.Real(filepath.Join(dir, name)) != filepath.Join(fspath.Real(dir), name)
		})
	})
}

// untidy returns what OpenCode would write to as it loads the project.
func (p project) untidy() string {
	for _, l := range p.layers {
		if l.settings["$schema"] == nil {
			return l.path
		}
	}
	return p.inFolders(func(path string) bool { return !fspath.Exists(path) }, ".gitignore", "node_modules", "package-lock.json")
}

func (p project) inFolders(matches func(path string) bool, names ...string) string {
	for _, folder := range p.folders {
		for _, name := range names {
			if path := filepath.Join(folder, name); matches(path) {
				return path
			}
		}
	}
	return ""
}

// InstructionFiles returns the one name that OpenCode settles on.
func (c *conn) InstructionFiles() []string {
	h := c.cfg.Harness
	p, _ := projectOf(c.cfg) // Open reports it
	if p.off != "" || isSet(h, projectSwitch) {
		return nil
	}
	has := func(name string) bool {
		return slices.ContainsFunc(p.dirs, func(dir string) bool { return fspath.Exists(filepath.Join(dir, name)) })
	}
	if has("AGENTS.md") || !has("CLAUDE.md") || c.cfg.NoUserConfig || isSet(h, claudeSwitch) || isSet(h, claudeSwitch+"_PROMPT") {
		return []string{"AGENTS.md"}
	}
	return []string{"CLAUDE.md"}
}
