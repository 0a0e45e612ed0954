package harness_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/acp"
	"github.com/reins/reins/harness/claude"
	"github.com/reins/reins/harness/codex"
)

func TestSkillDirs(t *testing.T) {
	home, moved := t.TempDir(), t.TempDir()
	dirs := func(d driver.Driver, env ...string) []string {
		return d.(driver.SkillKeeper).SkillDirs(driver.Harness{Env: append(env, "HOME="+home, "USERPROFILE="+home)})
	}
	for _, c := range []struct {
		driver                    driver.Driver
		folder, variable, inMoved string
	}{
		{claude.New(), ".claude", "CLAUDE_CONFIG_DIR", ""},
		{codex.New(), ".codex", "CODEX_HOME", ""},
		{acp.Gemini(), ".gemini", "GEMINI_CLI_HOME", ".gemini"},
	} {
		project, usual := filepath.Join(c.folder, "skills"), filepath.Join(home, c.folder, "skills")
		if got := dirs(c.driver); !slices.Contains(got, project) || !slices.Contains(got, usual) {
			t.Errorf("SkillDirs = %q, want %q and %q among them", got, project, usual)
		}
		want := filepath.Join(moved, c.inMoved, "skills")
		if got := dirs(c.driver, c.variable+"="+moved); !slices.Contains(got, want) || slices.Contains(got, usual) {
			t.Errorf("with %s, SkillDirs = %q, want %q in place of %q", c.variable, got, want, usual)
		}
	}
	if got := dirs(acp.New()); got != nil {
		t.Errorf("an unknown agent has SkillDirs %q, want none", got)
	}
}
