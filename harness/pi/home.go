package pi

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/textfile"
	"github.com/reins/reins/internal/wire"
	"github.com/reins/reins/internal/workspace"
)

const (
	agentDirVariable = "PI_CODING_AGENT_DIR"
	projectFolder    = ".pi"
	// sharedSkillDir is read by Pi and the hub alike, in the home and in projects.
	sharedSkillDir = ".agents" + string(filepath.Separator) + "skills"
)

func userHome(h driver.Harness) string {
	home := h.Getenv("HOME")
	if runtime.GOOS == "windows" {
		home = h.Getenv("USERPROFILE")
	}
	if home == "" {
		home, _ = os.UserHomeDir() // Pi asks the system too
	}
	return home
}

// agentDir returns the folder of the user's config.
func agentDir(h driver.Harness) string {
	return place{home: userHome(h)}.expand(cmp.Or(h.Getenv(agentDirVariable), "~/.pi/agent"))
}

// SkillDirs implements [driver.SkillKeeper]. Pi itself lists any other skills,
// such as those of its packages.
func (pi) SkillDirs(h driver.Harness) []string {
	return []string{filepath.Join(projectFolder, "skills"), filepath.Join(agentDir(h), "skills")}
}

// readJSON leaves v as it is if the file is absent.
func readJSON(path string, v any) error {
	text, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	data, err := hujson.Standardize([]byte(text))
	if err == nil {
		err = wire.Unmarshal(data, v)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// realPath returns a folder as Pi sees its own, without links.
func realPath(dir string) string {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved
	}
	return dir
}

func projectRoot(dir string) string { return workspace.Root(realPath(dir)) }

// announceProject says what Pi will leave out of the project's folder, or change there.
func (c *conn) announceProject() error {
	has := func(name string) bool { return exists(filepath.Join(c.cfg.Dir, projectFolder, name)) }
	var off []string
	for _, name := range []string{"settings.json", "mcp.json", "extensions", "prompts", "SYSTEM.md", "APPEND_SYSTEM.md"} {
		if !c.cfg.Trusted && has(name) {
			off = append(off, projectFolder+"/"+name)
		}
	}
	if len(off) > 0 {
		c.cfg.Host.Notify(event.Notice{
			Topic: "trust",
			Text:  fmt.Sprintf("This project is not trusted, so Pi leaves out %s. Run `reins trust` to load them.", strings.Join(off, ", ")),
		})
	}
	if has("commands") && !has("prompts") {
		return c.cfg.Host.Disclose(driver.Leak{Kinds: []event.Kind{event.Edit}, Reason: "renames .pi/commands to .pi/prompts as it starts"})
	}
	return nil
}
