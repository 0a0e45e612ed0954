package codex

import (
	"path/filepath"
	"runtime"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/internal/vet"
)

var _ driver.SkillKeeper = codex{}

func (codex) SkillDirs(h driver.Harness) []string {
	shared := filepath.Join(".agents", "skills")
	dirs := []string{
		filepath.Join(".codex", "skills"), shared,
		filepath.Join(codexHome(h), "skills"), filepath.Join(vet.Home(h), shared),
	}
	if runtime.GOOS != "windows" {
		dirs = append(dirs, "/etc/codex/skills")
	}
	return dirs
}
