package pi

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/fspath"
)

const (
	agentDirVariable = "PI_CODING_AGENT_DIR"
	projectFolder    = ".pi"
	// sharedSkillDir is read by Pi and the hub alike, in the home and in projects.
	sharedSkillDir = ".agents" + string(filepath.Separator) + "skills"
)

// agentDir returns the folder of the user's config.
func agentDir(h driver.Harness) string {
	return place{home: vet.Home(h)}.expand(cmp.Or(h.Getenv(agentDirVariable), "~/.pi/agent"))
}

// SkillDirs implements [driver.SkillKeeper]. Pi itself lists any other skills,
// such as those of its packages.
func (pi) SkillDirs(h driver.Harness) []string {
	return []string{filepath.Join(projectFolder, "skills"), filepath.Join(agentDir(h), "skills")}
}

// announce says what config Pi will leave out, load regardless, or change.
func (c *conn) announce() error {
	if c.cfg.NoUserConfig {
		c.cfg.Host.Notify(event.Notice{
			Topic: "user_config",
			Text:  "Pi runs without extensions, skills, prompt templates or MCP servers, but cannot leave out the user's settings.json and instructions.",
		})
	}
	has := func(name string) bool { return fspath.Exists(filepath.Join(c.cfg.Dir, projectFolder, name)) }
	var off []string
	for _, name := range []string{"settings.json", "mcp.json", "extensions", "prompts", "SYSTEM.md", "APPEND_SYSTEM.md"} {
		if !c.cfg.Trusted && has(name) {
			off = append(off, projectFolder+"/"+name)
		}
	}
	if len(off) > 0 {
		c.cfg.Host.Notify(event.Notice{
			Topic: "untrusted",
			Text:  fmt.Sprintf("This project is not trusted, so Pi leaves out %s. Run `reins trust` to load them.", strings.Join(off, ", ")),
		})
	}
	if has("commands") && !has("prompts") {
		return c.cfg.Host.Disclose(driver.Leak{Kinds: []event.Kind{event.Edit}, Reason: "renames .pi/commands to .pi/prompts as it starts"})
	}
	return nil
}
