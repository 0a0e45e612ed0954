package gemini

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/conf"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/textfile"
)

// surveyProject decides whether Gemini CLI may trust the workspace. It may if
// the user does, or if the project has nothing that can run.
func (s *setup) surveyProject() error {
	dir := s.cfg.Dir
	if s.distrustedByUser() {
		return nil
	}
	path := filepath.Join(dir, ".gemini", "settings.json")
	project, err := readSettings(path)
	if err != nil {
		return err
	}
	if s.cfg.Trusted || fspath.Same(dir, s.home) && !s.cfg.NoUserConfig {
		s.trusted, s.project = true, project
		return nil
	}

	envFile, armed := s.envFile(), needsTrust(project)
	if s.canMuzzle() {
		project = disarmed(project, s.hub.Name)
	}
	switch key := needsTrust(project); {
	case key != "":
		s.distrust(fmt.Sprintf("%s sets %q", path, key))
		return nil
	case filepath.Base(filepath.Dir(envFile)) == ".gemini":
		s.distrust(envFile + " sets variables")
		return nil
	case envFile != "":
		// Variables can name programs to run, or another model service.
		s.override("advanced.ignoreLocalEnv", true)
		s.ignoreEnv(envFile)
	}
	if armed != "" {
		s.muzzle(fmt.Sprintf("%s sets %q", path, armed))
	}
	s.trusted, s.project = true, project
	return nil
}

func (s *setup) distrustedByUser() bool {
	h := s.cfg.Harness
	return h.Getenv("GEMINI_CLI_TRUST_WORKSPACE") == "false" || h.Getenv("GEMINI_RESTRICTED_MODE") == "true"
}

// canMuzzle reports whether there is a hub to gain by it, and nothing that would
// outrank the muzzle.
func (s *setup) canMuzzle() bool {
	return s.hub != nil && s.obstacle() == "" && !isOn(s.system.Get("hooksConfig.enabled")) && !namesServers(s.cfg.Harness.Args)
}

// muzzle turns off all hooks, and all servers but the hub. It holds only if the
// project does not set hooksConfig, which needs trust.
func (s *setup) muzzle(cause string) {
	s.muzzled = true
	s.override("hooksConfig.enabled", false)
	s.notices = append(s.notices, event.Notice{Topic: "trust", Text: cause +
		", and the project is not trusted. Gemini CLI runs without any hook or MCP server of its own," +
		" yours included. Run `reins trust` to turn them on."})
}

// disarmed returns the settings that still count under a muzzle.
func disarmed(project conf.Table, hub string) conf.Table {
	project = maps.Clone(project)
	// Servers are let in by name, and this one would start before the hub replaced it.
	if project.Get("mcpServers."+hub) == nil {
		delete(project, "mcpServers")
	}
	if hooks, ok := project["hooks"].(map[string]any); ok {
		hooks = maps.Clone(hooks)
		// An event has a list. Anything else may be a switch from an older release.
		maps.DeleteFunc(hooks, func(_ string, value any) bool {
			_, isList := value.([]any)
			return isList
		})
		project["hooks"] = hooks
	}
	return project
}

func (s *setup) distrust(cause string) {
	s.notices = append(s.notices, event.Notice{Topic: "trust", Text: cause +
		", and the project is not trusted. Gemini CLI runs without the project's settings and skills," +
		" and without any hook or MCP server, yours and Reins's included. Run `reins trust` to turn them on."})
}

func (s *setup) ignoreEnv(file string) {
	content, _ := textfile.Read(file)
	if strings.Contains(content, "GEMINI_") || strings.Contains(content, "GOOGLE_") {
		s.notices = append(s.notices, event.Notice{
			Topic: "trust",
			Text:  "Gemini CLI does not load " + file + ", as the project is not trusted. Run `reins trust` to let it.",
		})
	}
}

// envFile returns a file of variables that Gemini CLI would load from the
// workspace or above, if it is not the user's own. One in .gemini comes first,
// as no setting makes it ignore that.
func (s *setup) envFile() (plain string) {
	// It looks from the process's folder, and again from the session's.
	resolved, _ := filepath.EvalSymlinks(s.cfg.Dir)
	for _, dir := range slices.Concat(vet.UpFrom(s.cfg.Dir), vet.UpFrom(cmp.Or(resolved, s.cfg.Dir))) {
		if fspath.Same(dir, s.home) {
			continue
		}
		if file := filepath.Join(dir, ".gemini", ".env"); fspath.Exists(file) {
			return file
		}
		if file := filepath.Join(dir, ".env"); plain == "" && fspath.Exists(file) {
			plain = file
		}
	}
	return plain
}

// needsTrust returns a setting that might run a program or send data elsewhere.
// Any that is not known to be harmless might.
func needsTrust(project conf.Table) string {
	harmless := []string{
		"$schema", "ui", "output", "privacy", "model", "useWriteTodos", "skills",
		"context.fileName", "context.fileFiltering", "context.importFormat", "context.discoveryMaxDirs",
		"general.vimMode", "general.maxAttempts", "general.retryFetchErrors", "mcp.allowed", "mcp.excluded",
		"tools.core", "tools.exclude", "tools.confirmationRequired", "tools.truncateToolOutputThreshold",
		// The gate outranks these.
		"tools.allowed", "general.defaultApprovalMode",
	}
	if slices.ContainsFunc(project.Texts("context.fileName"), func(name string) bool {
		return filepath.Ext(name) != ".md" || !filepath.IsLocal(name) || strings.Contains(name, "$")
	}) {
		return "context.fileName" // it would put any file of the user's before the model
	}
	for key := range project.Leaves() {
		key = key[:min(len(key), 2)]
		if name := strings.Join(key, "."); !slices.Contains(harmless, key[0]) && !slices.Contains(harmless, name) {
			return name
		}
	}
	return ""
}
