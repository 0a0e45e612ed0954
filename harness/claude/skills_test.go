package claude

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/reins/reins/driver"
)

func TestSkillDirs(t *testing.T) {
	home, moved := t.TempDir(), t.TempDir()
	dirs := func(env ...string) []string {
		return New().(driver.SkillKeeper).SkillDirs(driver.Harness{Env: append(env, "HOME="+home, "USERPROFILE="+home)})
	}
	project, usual := filepath.Join(".claude", "skills"), filepath.Join(home, ".claude", "skills")
	if got := dirs(); !slices.Contains(got, project) || !slices.Contains(got, usual) {
		t.Errorf("SkillDirs = %q, want %q and %q among them", got, project, usual)
	}
	want := filepath.Join(moved, "skills")
	if got := dirs("CLAUDE_CONFIG_DIR=" + moved); !slices.Contains(got, want) || slices.Contains(got, usual) {
		t.Errorf("with CLAUDE_CONFIG_DIR, SkillDirs = %q, want %q in place of %q", got, want, usual)
	}
}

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
