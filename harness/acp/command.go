package acp

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/reins/reins/driver"
)

// offer passes on the agent's slash commands.
func (c *conn) offer(commands []availableCommand) {
	var offered []driver.SlashCommand
	for _, known := range commands {
		if !slices.Contains(c.profile.unlisted, known.Name) {
			offered = append(offered, driver.SlashCommand{Name: known.Name, Description: known.Description, Hint: known.Input.Hint})
		}
	}
	c.cfg.Host.Offer(offered)
}

// authorizeCommand puts a slash command that has effects through the gate.
func (c *conn) authorizeCommand(ctx context.Context, t *driver.Turn) error {
	if !t.Command || c.profile.command == nil {
		return nil
	}
	action, acts := c.profile.command(t.Text)
	if !acts {
		return nil
	}
	if verdict := t.Authorize(ctx, action); !verdict.Allow {
		return cmp.Or(ctx.Err(), fmt.Errorf("may not run %s: %s", action.Name, verdict.Reason))
	}
	return nil
}
