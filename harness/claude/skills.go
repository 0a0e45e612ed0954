package claude

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/reins/reins/driver"
)

var _ driver.SkillKeeper = claude{}

func (claude) SkillDirs(h driver.Harness) []string {
	own := []string{filepath.Join(".claude", "skills"), filepath.Join(configDir(h), "skills")}
	return append(own, pluginSkillDirs(h)...)
}

// pluginSkillDirs covers the plugins that are installed and enabled for the user.
func pluginSkillDirs(h driver.Harness) (dirs []string) {
	settings, err := readUserSettings(h)
	if err != nil || len(settings.Plugins) == 0 {
		return nil // it is for Claude Code to complain of its files
	}
	var installed struct {
		Plugins map[string][]struct {
			Scope string `json:"scope"`
			Path  string `json:"installPath"`
		} `json:"plugins"`
	}
	root := cmp.Or(h.Getenv("CLAUDE_CODE_PLUGIN_CACHE_DIR"), filepath.Join(configDir(h), "plugins"))
	if readJSON(filepath.Join(root, "installed_plugins.json"), &installed) != nil {
		return nil
	}
	for _, id := range slices.Sorted(maps.Keys(installed.Plugins)) {
		for _, install := range installed.Plugins[id] {
			if settings.Plugins[id] == true && install.Scope == "user" && filepath.IsAbs(install.Path) {
				dirs = append(dirs, filepath.Join(install.Path, "skills"))
			}
		}
	}
	return dirs
}
