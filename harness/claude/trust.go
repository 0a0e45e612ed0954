package claude

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// scanned returns the project as it was when the Conn first looked.
func (c *conn) scanned() *project {
	if c.project == nil {
		c.project = new(scanProject(c.cfg))
	}
	return c.project
}

// loadsProject reports whether Claude Code gets the project's config. It has no
// switch for the executable part alone that would spare the user's own.
func (c *conn) loadsProject() bool { return c.cfg.Trusted || len(c.scanned().executable) == 0 }

// InstructionFiles implements [driver.InstructionReader].
func (c *conn) InstructionFiles() []string {
	switch {
	case !c.loadsProject():
		return nil
	case c.scanned().hasClaudeMD:
		return []string{"CLAUDE.md"}
	}
	return []string{"CLAUDE.md", "AGENTS.md"}
}

// announceProject says what of the project is off, or else gets past the gate.
func (c *conn) announceProject() error {
	p := c.scanned()
	if !c.loadsProject() {
		c.cfg.Host.Notify(c.untrusted(p.executable,
			"the project's Claude Code settings, hooks, MCP servers, skills, commands and agents are off"))
		return nil
	}
	if len(p.inlining) == 0 {
		return nil
	}
	return c.cfg.Host.Disclose(driver.Leak{
		Kinds:  []event.Kind{event.Read},
		Reason: "reads the files named with @ in " + c.list(p.inlining) + " without asking",
	})
}

// admitChange decides whether Claude Code may take up config that changed while
// it ran, as by a checkout or an edit.
func (c *conn) admitChange(source string) bool {
	if c.cfg.Trusted || !c.loadsProject() || source == "user_settings" || source == "policy_settings" {
		return true
	}
	executable := scanProject(c.cfg).executable
	if len(executable) > 0 {
		c.cfg.Host.Notify(c.untrusted(executable, "Claude Code does not load the change"))
	}
	return len(executable) == 0
}

func (c *conn) untrusted(files []string, consequence string) event.Notice {
	return event.Notice{
		Topic: "untrusted",
		Text: fmt.Sprintf("This project is not trusted and %s can run programs, so %s. To load it, run: reins trust",
			c.list(files), consequence),
	}
}

// list names the first few files, from the workspace.
func (c *conn) list(files []string) string {
	const most = 3
	var names []string
	for _, path := range files[:min(len(files), most)] {
		if rel, err := filepath.Rel(realPath(c.cfg.Dir), path); err == nil {
			path = filepath.ToSlash(rel)
		}
		names = append(names, path)
	}
	if len(files) > most {
		names = append(names, fmt.Sprintf("and %d more", len(files)-most))
	}
	return strings.Join(names, ", ")
}
