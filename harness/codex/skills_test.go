package codex

import (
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
	project, usual := filepath.Join(".codex", "skills"), filepath.Join(home, ".codex", "skills")
	if got := dirs(); !slices.Contains(got, project) || !slices.Contains(got, usual) {
		t.Errorf("SkillDirs = %q, want %q and %q among them", got, project, usual)
	}
	want := filepath.Join(moved, "skills")
	if got := dirs("CODEX_HOME=" + moved); !slices.Contains(got, want) || slices.Contains(got, usual) {
		t.Errorf("with CODEX_HOME, SkillDirs = %q, want %q in place of %q", got, want, usual)
	}
}
