package claude

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/wire"
)

// A project is what Claude Code would load from a workspace and the folders
// above it. What cannot be read or understood counts as executable.
type project struct {
	// executable lists the config files that can run a program.
	executable []string
	// inlining lists the skills and commands that pull in a file by "@path".
	inlining []string
	// hasClaudeMD is set when there is a CLAUDE.md, which displaces AGENTS.md.
	hasClaudeMD bool
}

func scanProject(cfg driver.Config) project {
	var p project
	home := vet.Home(cfg.Harness)
	for dir := fspath.Real(cfg.Dir); ; dir = filepath.Dir(dir) {
		instructions := []string{"CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md"}
		if dir != fspath.Real(home) {
			p.scanFolder(dir, cfg.Dir, home)
		} else if !cfg.NoUserConfig {
			instructions = instructions[:2] // the last is the user's own
		}
		for _, name := range instructions {
			p.hasClaudeMD = p.hasClaudeMD || fspath.Exists(filepath.Join(dir, name))
		}
		if dir == filepath.Dir(dir) {
			return p
		}
	}
}

func (p *project) scanFolder(dir, workspace, home string) {
	p.check(filepath.Join(dir, ".mcp.json"), inertServers)
	p.check(filepath.Join(dir, ".claude", "settings.json"), inertSettings)
	p.check(filepath.Join(dir, ".claude", "settings.local.json"), inertSettings)
	if main := mainCheckout(dir); main != "" {
		p.check(filepath.Join(main, ".claude", "settings.local.json"), inertSettings)
	}
	seen := map[string]bool{}
	for _, kind := range []string{"agents", "commands", "skills"} {
		walk(filepath.Join(dir, ".claude", kind), seen, func(path string) {
			name := strings.ToLower(filepath.Base(path))
			switch {
			case name == "plugin.json" || name == "hooks.json" || name == ".mcp.json" || name == ".lsp.json":
				p.executable = append(p.executable, path)
			case name == "skill.md" || kind != "skills" && filepath.Ext(name) == ".md":
				p.check(path, func(text []byte) bool {
					if kind != "agents" && mentionsFile(text, workspace, home) {
						p.inlining = append(p.inlining, path)
					}
					return inertFrontMatter(text)
				})
			}
		})
	}
}

func (p *project) check(path string, inert func([]byte) bool) {
	if !fspath.Exists(path) || slices.Contains(p.executable, path) {
		return
	}
	if text, err := readFile(path); err != nil || !inert(text) {
		p.executable = append(p.executable, path)
	}
}

// inertSettings knows the settings that run nothing, since the others are many
// and growing: hooks, plugins, helpers, a status line, the environment.
func inertSettings(text []byte) bool {
	return onlyKeys(text, "$schema", "permissions", "model", "effortLevel", "alwaysThinkingEnabled",
		"attribution", "includeCoAuthoredBy", "includeGitInstructions", "language", "outputStyle",
		"respectGitignore", "cleanupPeriodDays", "spinnerTipsEnabled", "prefersReducedMotion",
		"enableAllProjectMcpServers", "enabledMcpjsonServers", "disabledMcpjsonServers")
}

func inertServers(text []byte) bool { return onlyKeys(text) }

// onlyKeys reports whether a JSON object has nothing but those keys, and empty
// objects.
func onlyKeys(text []byte, keys ...string) bool {
	trimmed := trimSpace(string(text))
	var object map[string]any
	if trimmed != "" && wire.Unmarshal([]byte(trimmed), &object) != nil {
		return false
	}
	maps.DeleteFunc(object, func(key string, value any) bool {
		table, ok := value.(map[string]any)
		return ok && len(table) == 0 || slices.Contains(keys, key)
	})
	return len(object) == 0
}

// inertFrontMatter looks for keys wherever YAML could have put them, and for
// the escapes and aliases that could spell them.
func inertFrontMatter(text []byte) bool {
	header := regexp.MustCompile(`(?s)^[\s\x{FEFF}]*---.*?(\n---|$)`).Find(text)
	const key = `(hooks|mcpServers)["']?\s*:`
	const disguised = `\\[xuU][[:xdigit:]]{2}|\\\r?\n|(^|[\s{,])\?\s|[\s{,]\*[\w-]+\s*:`
	return !regexp.MustCompile(`(?m)(^|[{,"']|[&!]\S*)\s*` + key + `|` + disguised).Match(header)
}

// mentionsFile reports whether text has an "@path" that leads somewhere.
func mentionsFile(text []byte, workspace, home string) bool {
	for _, match := range regexp.MustCompile(`(?:^|\s)@(?:"([^"]+)"|([^\s#]+))`).FindAllSubmatch(text, -1) {
		path := expandHome(string(match[1])+strings.TrimRight(string(match[2]), ".,;:!?)`'"), home)
		path = fspath.From(workspace, path)
		if fspath.Exists(path) {
			return true
		}
	}
	return false
}

// mainCheckout returns the repository that dir is a linked worktree of, if any.
func mainCheckout(dir string) string {
	link, err := readFile(filepath.Join(dir, ".git"))
	if err != nil {
		return ""
	}
	gitDir := strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:"))
	gitDir = fspath.From(dir, gitDir)
	return filepath.Join(gitDir, "..", "..", "..") // from MAIN/.git/worktrees/NAME
}
