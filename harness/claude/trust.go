package claude

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/fspath"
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
		c.cfg.Host.Notify(event.Notice{
			Topic: "untrusted",
			Text: c.list(p.executable) + " can run programs and this project is not trusted, so its Claude Code " +
				"settings, hooks, MCP servers, skills, commands and agents are off. To load them, run: reins trust",
		})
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

// watchesProject reports whether an untrusted project's config is loaded, and so
// must stay free of programs.
func (c *conn) watchesProject() bool { return !c.cfg.Trusted && c.loadsProject() }

// dropTaintedProject restarts Claude Code without the project's config, if that
// has become executable, as by a checkout or an edit. A hook holds the change
// off within a turn, but choosing a model or running a command would load it.
func (c *conn) dropTaintedProject(ctx context.Context) error {
	if !c.watchesProject() {
		return nil
	}
	now := scanProject(c.cfg)
	if len(now.executable) == 0 {
		return nil
	}
	c.stop()
	c.project, c.selected = &now, nil
	// Half a restart would leave the Conn unusable.
	return c.resume(context.WithoutCancel(ctx), c.sessionID, c.sessionID)
}

// list names the first few files, from the workspace.
func (c *conn) list(files []string) string {
	const most = 3
	var names []string
	for _, path := range files[:min(len(files), most)] {
		if rel, err := filepath.Rel(fspath.Real(c.cfg.Dir), path); err == nil {
			path = filepath.ToSlash(rel)
		}
		names = append(names, path)
	}
	if len(files) > most {
		names = append(names, fmt.Sprintf("and %d more", len(files)-most))
	}
	return strings.Join(names, ", ")
}
