package acp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/reins/reins/driver"
)

// listWait is how long an agent has to offer its commands, once one is to be sent.
const listWait = 10 * time.Second

// A commandList holds the commands that the agent last offered.
type commandList struct {
	latest atomic.Pointer[[]availableCommand]
	// arrived is closed at the first offer.
	arrived chan struct{}
}

// offer passes on the agent's slash commands.
func (c *conn) offer(commands []availableCommand) {
	if c.commands.latest.Swap(&commands) == nil {
		close(c.commands.arrived)
	}
	var offered []driver.SlashCommand
	for _, known := range commands {
		if !slices.Contains(c.profile.unlisted, known.Name) {
			offered = append(offered, driver.SlashCommand{Name: known.Name, Description: known.Description, Hint: known.Input.Hint})
		}
	}
	c.cfg.Host.Offer(offered)
}

// offers reports whether text begins with the exact name of one of the agent's commands.
func (c *conn) offers(ctx context.Context, text string) bool {
	select {
	case <-c.commands.arrived:
		name := strings.TrimPrefix(strings.Fields(text)[0], "/")
		return slices.ContainsFunc(*c.commands.latest.Load(), func(known availableCommand) bool { return known.Name == name })
	case <-time.After(listWait):
	case <-c.rpc.Done():
	case <-ctx.Done():
	}
	return false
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
