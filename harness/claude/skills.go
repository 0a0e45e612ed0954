package claude

import (
	"cmp"
	"path/filepath"

	"github.com/reins/reins/driver"
)

var _ driver.SkillKeeper = claude{}

func (claude) SkillDirs(h driver.Harness) []string {
	config := cmp.Or(h.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(homeOf(h), ".claude"))
	return []string{filepath.Join(".claude", "skills"), filepath.Join(config, "skills")}
}
