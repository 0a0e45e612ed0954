package claude

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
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

// commandOf returns the name of the command of Claude Code's that a turn is, if any.
func (c *conn) commandOf(t *driver.Turn) string {
	if !t.Command {
		return ""
	}
	typed := strings.TrimPrefix(strings.Fields(t.Text)[0], "/")
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, known := range c.commands {
		if known.Name == typed || slices.Contains(known.Aliases, typed) {
			return known.Name
		}
	}
	return ""
}

// authorizeCommand puts to the gate the one command that writes settings with no tool call.
func authorizeCommand(ctx context.Context, t *driver.Turn, name string) error {
	if name != "config" {
		return nil
	}
	verdict := t.Authorize(ctx, driver.Action{Tool: event.Tool{ID: "command", Kind: event.Other, Name: "/config", Title: t.Text}})
	if !verdict.Allow {
		return cmp.Or[error](ctx.Err(), &driver.Error{Err: errors.New("may not run /config"), Fix: "Approve it, or change the setting in Claude Code itself."})
	}
	return nil
}
