// Package pocket is the driver of the smallest useful agent: a loop over Chat
// Completions that runs in this process, with a shell, a reader and a writer.
//
// It keeps no session on disk and knows nothing of permissions. Reins adds those,
// and forks, compaction, skills, plans and subagents, from the few methods here.
package pocket

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// Name is that of the driver, and of its harness.
const Name = "pocket"

// Driver is a [driver.Driver].
type Driver struct{}

// Describe makes the claims that drivertest holds the driver to.
func (Driver) Describe() driver.Description {
	native := driver.Claim{Reach: driver.Native}
	reins := driver.Claim{Reach: driver.Runtime}
	return driver.Description{
		Name:    Name,
		Title:   "Pocket",
		Service: true, // it has no program of its own
		Claims: map[driver.Feature]driver.Claim{
			driver.OwnEndpoint:        native,
			driver.MCP:                native,
			driver.PermissionAsk:      native,
			driver.PermissionAuto:     native,
			driver.PermissionNoShell:  native,
			driver.PermissionReadOnly: native,

			driver.Resume:     reins,
			driver.Fork:       reins,
			driver.Compaction: reins,
			driver.Questions:  reins,
			driver.Plans:      reins,
			driver.Skills:     reins,
			driver.ToolSearch: reins,
			driver.Subagents:  reins,
		},
	}
}

// Probe calls no model.
func (Driver) Probe(_ context.Context, h driver.Harness) driver.Status {
	if h.Endpoint.URL == "" {
		return driver.Status{State: driver.NeedsLogin, Problem: "it has no endpoint"}
	}
	return driver.Status{State: driver.Ready, Auth: "endpoint"}
}

// New acquires nothing.
func (Driver) New(cfg driver.Config) driver.Conn { return &conn{cfg: cfg} }

// A conn is one conversation.
type conn struct {
	cfg      driver.Config
	hub      driver.Hub
	session  *mcp.ClientSession
	tools    []declaration
	messages []message
}

func (c *conn) Open(ctx context.Context, nativeID string) error {
	if nativeID != "" {
		return driver.ErrSessionGone // so Reins retells the conversation from its log
	}
	c.cfg.Host.Identify(rand.Text())
	c.tools = ownTools()
	return c.joinHub(ctx)
}

func (c *conn) Prompt(ctx context.Context, t *driver.Turn) error {
	before := len(c.messages)
	if err := c.converse(ctx, t); err != nil {
		// Half a turn may end in calls that have no results, which models refuse.
		c.messages = c.messages[:before]
		return errors.Join(err, driver.ErrNotKept)
	}
	return nil
}

func (c *conn) converse(ctx context.Context, t *driver.Turn) error {
	c.messages = append(c.messages, message{Role: "user", Content: strings.TrimSpace(t.Context + "\n\n" + t.Text)})
	for {
		reply, err := c.complete(ctx, t.Model)
		if err != nil {
			return err
		}
		c.messages = append(c.messages, reply)
		if reply.Content != "" {
			t.Emit(event.MessageCompleted{Text: reply.Content})
		}
		if len(reply.Calls) == 0 {
			return nil
		}
		for _, call := range reply.Calls {
			result, err := c.use(ctx, t, call)
			if err != nil {
				result += err.Error()
			}
			c.messages = append(c.messages, message{Role: "tool", CallID: call.ID, Content: result})
		}
	}
}
