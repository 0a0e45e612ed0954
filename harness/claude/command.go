package claude

import (
	"slices"
	"strings"

	"github.com/reins/reins/driver"
)

type command struct {
	Name        string   `json:"name"`
	Aliases     []string `json:"aliases"`
	Description string   `json:"description"`
	Hint        string   `json:"argumentHint"`
}

// learnCommands takes the place of those known before.
func (c *conn) learnCommands(commands []command) {
	c.mu.Lock()
	c.commands = commands
	c.mu.Unlock()
	var offered []driver.SlashCommand
	for _, known := range commands {
		if listed(known.Name, c.hub) {
			offered = append(offered, driver.SlashCommand{Name: known.Name, Description: known.Description, Hint: known.Hint})
		}
	}
	c.cfg.Host.Offer(offered)
}

// listed reports whether a command is of use through Reins.
func listed(name string, h hub) bool {
	switch name {
	case "agents", "color", "focus", "heapdump", "workflow-launch-exec": // for its terminal or its makers
		return false
	case "model", "effort", "rename", "loop": // Reins has the say in these, and in when a turn begins
		return false
	case "config", "auto-mode-setup", "fewer-permission-prompts": // these loosen its asking
		return false
	case "batch", "deep-research", "workflow-authoring": // these need its own subagents
		return !h.on() || h.KeepNative
	}
	return !strings.HasPrefix(name, "__")
}

// hasCommand reports whether line begins with one of Claude Code's commands.
func (c *conn) hasCommand(line string) bool {
	words := strings.Fields(line)
	if len(words) == 0 {
		return false
	}
	name := strings.TrimPrefix(words[0], "/")
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.commands, func(known command) bool {
		return known.Name == name || slices.Contains(known.Aliases, name)
	})
}
