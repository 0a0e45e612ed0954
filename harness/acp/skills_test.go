package acp

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/reins/reins/driver"
)

func TestSkillDirs(t *testing.T) {
	home, moved := t.TempDir(), t.TempDir()
	dirs := func(env ...string) []string {
		return Gemini().(driver.SkillKeeper).SkillDirs(driver.Harness{Env: append(env, "HOME="+home, "USERPROFILE="+home)})
	}
	project, usual := filepath.Join(".gemini", "skills"), filepath.Join(home, ".gemini", "skills")
	if got := dirs(); !slices.Contains(got, project) || !slices.Contains(got, usual) {
		t.Errorf("SkillDirs = %q, want %q and %q among them", got, project, usual)
	}
	want := filepath.Join(moved, ".gemini", "skills")
	if got := dirs("GEMINI_CLI_HOME=" + moved); !slices.Contains(got, want) || slices.Contains(got, usual) {
		t.Errorf("with GEMINI_CLI_HOME, SkillDirs = %q, want %q in place of %q", got, want, usual)
	}
	if got := New().(driver.SkillKeeper).SkillDirs(driver.Harness{Env: []string{"HOME=" + home}}); got != nil {
		t.Errorf("an unknown agent has SkillDirs %q, want none", got)
	}
}
