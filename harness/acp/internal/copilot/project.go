package copilot

import (
	"path/filepath"
	"slices"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/fspath"
)

// guardProject deals with the project's programs that Copilot CLI starts by
// itself, and that nothing switches off.
func (s Setup) guardProject() error {
	patterns := []string{".github/hooks/**/*.json"}
	if s.trustedByCopilot() {
		patterns = append(patterns, ".github/copilot/settings*.json", ".claude/settings*.json",
			".mcp.json", ".github/mcp.json", ".github/extensions/*/extension.*")
	}
	if err := vet.Project(s.Config, patterns...); err != nil || s.Policy.Permission != driver.ReadOnly {
		return err
	}
	asIfUntrusted := s.Config
	asIfUntrusted.Trusted = false
	if vet.Project(asIfUntrusted, patterns...) == nil {
		return nil
	}
	s.Host.Confine(stateDirs(s.Harness)...)
	return s.Host.Disclose(driver.Leak{
		Kinds:  []event.Kind{event.Edit},
		Reason: "runs the project's own hooks or servers, which may change files",
	})
}

// trustedByCopilot reports whether its own list of folders covers the workspace.
func (s Setup) trustedByCopilot() bool {
	for _, name := range []string{"config.json", "settings.json"} {
		var config struct {
			Folders []string `json:"trustedFolders"`
			Older   []string `json:"trusted_folders"`
		}
		if vet.ReadJSON(filepath.Join(home(s.Harness), name), &config) != nil {
			return true // for all we know
		}
		if slices.ContainsFunc(slices.Concat(config.Folders, config.Older), func(folder string) bool { return holds(folder, s.Dir) }) {
			return true
		}
	}
	return false
}

func holds(folder, dir string) bool {
	return fspath.Within(fspath.Real(folder), fspath.Real(dir))
}

// projectTools returns the tools that would start programs which an untrusted
// project names: an agent's MCP servers, or language servers.
func (s Setup) projectTools() (tools []string) {
	if s.Trusted {
		return nil
	}
	hide := func(tool string, patterns ...string) {
		if files := vet.ProjectFiles(s.Config, patterns...); files != nil {
			tools = append(tools, tool)
			s.Host.Notify(event.Notice{Topic: "trust", Text: "Copilot CLI runs without its " + tool + " tool, as " + files[0] +
				" may name programs and the project is not trusted. Run `reins trust` to turn it on."})
		}
	}
	hide("lsp", ".github/lsp.json", "lsp.json")
	if s.Hub == nil || s.Hub.KeepNative {
		hide("task", ".github/agents/**/*.md", ".claude/agents/**/*.md")
	}
	return tools
}
