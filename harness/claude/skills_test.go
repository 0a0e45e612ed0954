package claude

import (
	"fmt"
	"path/filepath"
	"testing"
)

func TestSkillDirsOfEnabledPlugins(t *testing.T) {
	cache := t.TempDir()
	install := func(scope, name string) string {
		return fmt.Sprintf(`%q:[{"scope":%q,"installPath":%q}]`, name+"@m", scope, filepath.Join(cache, name))
	}
	h := userHome(t, map[string]string{
		".claude/settings.json": `{"enabledPlugins":{"on@m":true,"off@m":false,"theirs@m":true,"absent@m":true}}`,
		".claude/plugins/installed_plugins.json": `{"version":2,"plugins":{` +
			install("user", "on") + "," + install("user", "off") + "," + install("project", "theirs") + "}}",
	})
	wantEqual(t, "plugins' folders", claude{}.SkillDirs(h)[2:], []string{filepath.Join(cache, "on", "skills")})
}
