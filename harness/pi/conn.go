package pi

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/google/uuid"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/shape"
	"github.com/reins/reins/internal/wire"
)

// A conn is one Pi process, holding one session.
type conn struct {
	// These are set before Open.
	cfg          driver.Config
	instructions string
	schema       wire.Raw

	// The core's goroutine owns these.
	hub        hub
	rpc        *rpc
	commands   commands
	state      state
	wanted     selection
	named      naming
	subscribed bool
	// clamped is the latest selection whose effort Pi would not take.
	clamped selection

	// changed is signalled when Pi may have become idle.
	changed chan struct{}
	// latest is the turn that output belongs to, also once it has ended.
	latest atomic.Pointer[turn]

	// sending keeps a steering message from overtaking a turn's start or its end.
	sending sync.Mutex
	// steerable is set while a prompt is being worked on.
	steerable *turn
}

// Instruct implements [driver.Instructor].
func (c *conn) Instruct(text string) { c.instructions = text }

// InstructionFiles implements [driver.InstructionReader].
func (c *conn) InstructionFiles() []string {
	if slices.Contains(c.cfg.Harness.Args, "--no-context-files") {
		return nil
	}
	return []string{"AGENTS.override.md", "AGENTS.md", "AGENTS.MD"}
}

// Shape implements [driver.Shaper]. The answer is a tool's input, which has to
// be an object.
func (c *conn) Shape(schema json.RawMessage) bool {
	if !shape.IsObject(schema) {
		return false
	}
	c.schema = wire.Raw(schema)
	return true
}

// Open implements [driver.Conn].
func (c *conn) Open(ctx context.Context, nativeID string) error {
	if nativeID == "" {
		return c.open(ctx, "--session-id", uuid.NewString())
	}
	// Pi would take a missing file for a new session.
	file, err := c.locate(ctx, nativeID)
	if err != nil {
		return err
	}
	return c.open(ctx, "--session", file)
}

// Fork implements [driver.Forker].
func (c *conn) Fork(ctx context.Context, nativeID string) error {
	file, err := c.locate(ctx, nativeID)
	if err != nil {
		return err
	}
	return c.open(ctx, "--fork", file, "--session-id", uuid.NewString())
}

func (c *conn) open(ctx context.Context, session ...string) error {
	if err := errors.Join(checkNative(c.cfg.Harness), checkEffort(c.cfg.Effort)); err != nil {
		return err
	}
	if err := c.announce(); err != nil {
		return err
	}
	if err := c.start(ctx, c.cfg.Model, session); err != nil {
		return err
	}
	if c.hub.on() && !c.commands.has("mcp") {
		c.hub = hub{}
		c.cfg.Host.Notify(event.Notice{Topic: "hub", Text: "MCP is switched off in Pi's settings or args, so it cannot use the hub."})
		return c.restart(ctx, c.cfg.Model)
	}
	return nil
}

func (c *conn) start(ctx context.Context, model string, session []string) error {
	// The folder is named even for a resume, or an untrusted project could set it.
	args := slices.Concat([]string{"--session-dir", c.sessionDir()}, session, c.arguments(model))
	r, commands, err := launch{
		Command: driver.Command{Args: args, Env: c.hub.unproxied(c.cfg.Harness), Dir: c.cfg.Dir},
		setup:   c.setup(), handle: c.handle,
	}.start(ctx, c.cfg)
	if err != nil {
		return err
	}
	c.rpc, c.commands = r, commands
	c.cfg.Host.Offer(commands.offered())
	if err = c.refresh(ctx); !c.onEndpoint() {
		c.named = naming{model, c.state.Model.name()}
	}
	return err
}

// restart carries the session over to a new process.
func (c *conn) restart(ctx context.Context, model string) error {
	session := []string{"--session-id", c.state.Session} // its file appears with the first message
	if file, err := c.locate(ctx, c.state.Session); err == nil {
		session = []string{"--session", file}
	}
	if err := c.rpc.stop(ctx); err != nil {
		return err
	}
	return c.start(ctx, model, session)
}

// refresh reads Pi's state, in which an extension may have changed anything.
func (c *conn) refresh(ctx context.Context) error {
	var now state
	if err := c.rpc.call(ctx, "get_state", nil, &now); err != nil {
		return err
	}
	c.state = now
	c.cfg.Host.Identify(now.Session)
	return nil
}

// Inject implements [driver.Injector].
func (c *conn) Inject(ctx context.Context, history []driver.Message) error {
	messages := make([]object, len(history))
	for i, past := range history {
		if messages[i] = (object{"role": "user", "text": past.Text}); past.Assistant {
			messages[i]["role"] = "assistant"
		}
	}
	if err := c.settle(ctx); err != nil {
		return err
	}
	return c.rpc.control(ctx, "inject", messages, nil)
}

// handle takes each message that is no response.
func (c *conn) handle(r *rpc, m *message) {
	t := c.latest.Load()
	switch {
	case m.Type == "extension_ui_request" && m.Method == "notify":
		c.cfg.Host.Notify(event.Notice{Topic: "harness", Text: m.text()})
	case m.Type == "extension_error" && strings.Contains(m.Error, "no loaded extension connects MCP"): // open says it better
	case m.Type == "extension_error":
		c.cfg.Host.Notify(event.Notice{Topic: "harness", Text: "Pi's extension " + m.Extension + " failed: " + m.Error})
	case isDialog(m) && t == nil:
		go r.answer(m, dismissal())
	case isDialog(m):
		go func() { r.answer(m, t.conduct(m)) }()
	case t != nil:
		t.translate(m)
	}
	if m.Type == "agent_settled" || m.Type == "compaction_end" {
		select {
		case c.changed <- struct{}{}:
		default:
		}
	}
}
