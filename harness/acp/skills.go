package acp

import (
	"cmp"
	"path/filepath"
	"runtime"

	"github.com/reins/reins/driver"
)

var _ driver.SkillKeeper = (*profile)(nil)

func (p *profile) SkillDirs(h driver.Harness) []string {
	if p.skillDirs == nil {
		return nil
	}
	return p.skillDirs(h)
}

// geminiSkillDirs follows Gemini CLI's precedence, where .agents comes first.
func geminiSkillDirs(h driver.Harness) []string {
	home := h.Getenv("HOME")
	if runtime.GOOS == "windows" {
		home = h.Getenv("USERPROFILE")
	}
	home = cmp.Or(h.Getenv("GEMINI_CLI_HOME"), home)
	shared, own := filepath.Join(".agents", "skills"), filepath.Join(".gemini", "skills")
	return []string{shared, own, filepath.Join(home, shared), filepath.Join(home, own)}
}
