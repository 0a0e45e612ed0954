package acp

import (
	"context"
	"fmt"
	"maps"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/noproxy"
	"github.com/reins/reins/internal/wire"
)

// A conn is one session in an agent's process.
type conn struct {
	profile *profile
	cfg     driver.Config
	// hub is nil if none was offered.
	hub          *driver.Hub
	instructions string

	// These are set by Open, and again by relaunch.
	opened    bool
	launch    launch
	process   driver.Process
	rpc       *wire.RPC
	agent     initializeResponse
	sessionID string
	// blank is set while a new session has had no prompt. Most agents save none before.
	blank bool

	settings settings
	commands commandList
	// turn is the latest turn, which also gets what comes after its end. Until
	// the first it is nil, and so replayed history goes nowhere.
	turn atomic.Pointer[turn]
	// asking holds a *context.CancelFunc for each open request to a person, by id.
	asking sync.Map
	// terminals are those that the agent has not released.
	terminals terminals
	// promptMeta goes with each prompt.
	promptMeta object
	// chunks belongs to the goroutine that reads.
	chunks chunkDecoder
}

func (c *conn) Open(ctx context.Context, nativeID string) error {
	c.sessionID, c.blank = nativeID, nativeID == ""
	return c.open(ctx, func() error { return c.openSession(ctx, nativeID) })
}

func (c *conn) open(ctx context.Context, getSession func() error) error {
	if err := c.start(ctx); err != nil {
		return err
	}
	if err := getSession(); err != nil {
		return err
	}
	c.cfg.Host.Identify(c.sessionID)
	c.opened = true
	return nil
}

// exitWait is how long an agent has to exit at the end of its input.
const exitWait = 10 * time.Second

// relaunch resumes the session in a new process that has the turn's model and effort.
func (c *conn) relaunch(ctx context.Context, t *driver.Turn) error {
	if err := c.profile.checkEffort(t.Effort); err != nil {
		return err
	}
	c.opened = false
	_ = c.process.Close() // if it is gone, so much the better
	select {
	case <-c.rpc.Done():
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(exitWait):
		return driver.Errorf(event.CodeCrashed, "did not exit, to start again with another model or effort")
	}
	c.turn.Store(nil)
	c.settings.forget()
	c.cfg.Model, c.cfg.Effort = t.Model, t.Effort
	if c.blank {
		return c.Open(ctx, "")
	}
	return c.Open(ctx, c.sessionID)
}

func (c *conn) InstructionFiles() []string {
	if c.profile.instructionFiles == nil {
		return nil
	}
	return c.profile.instructionFiles(c.cfg, c.hub)
}

// start runs the agent and shakes hands.
func (c *conn) start(ctx context.Context) (err error) {
	if err := c.profile.checkEffort(c.cfg.Effort); err != nil {
		return err
	}
	if c.launch, err = c.profile.launch(ctx, setup{c.cfg, c.hub, c.instructions, c.sessionID, c.turn.Load}); err != nil {
		return err
	}
	c.launch.Env = append(noproxy.Env(c.cfg.Harness, loopback), c.launch.Env...)
	process, err := c.cfg.Harness.Start(ctx, c.launch.Command)
	if err != nil {
		return err
	}
	c.process, c.rpc = process, wire.NewRPC(process, c.handle)
	go c.rpc.Serve(c.cfg.Host, c.read)

	// With no fs or terminal on offer, the agent uses its own.
	offers := object{
		"session":     object{"notices": object{}, "compaction": object{}},
		"elicitation": object{"form": object{}},
	}
	maps.Copy(offers, c.profile.offers)
	err = c.call(ctx, "initialize", object{
		"protocolVersion":    protocolVersion,
		"clientInfo":         object{"name": "reins", "version": version()},
		"clientCapabilities": offers,
	}, &c.agent)
	if err == nil && c.agent.ProtocolVersion != protocolVersion {
		return &driver.Error{
			Code: event.CodeUnsupported,
			Err:  fmt.Errorf("speaks version %d of ACP, and Reins version %d", c.agent.ProtocolVersion, protocolVersion),
			Fix:  "Use a release of the agent that speaks version 1.",
		}
	}
	if err == nil && c.profile.greet != nil {
		return c.profile.greet(c)
	}
	return err
}

func (c *conn) call(ctx context.Context, method string, params, result any) error {
	return c.explain(method, c.rpc.Call(ctx, method, params, result))
}

// read handles one line. Nearly all are chunks, which skip the RPC layer.
func (c *conn) read(line []byte) error {
	chunk, ok := c.chunks.decode(line)
	if !ok {
		return c.rpc.Dispatch(line)
	}
	switch t := c.turn.Load(); {
	case t == nil || chunk.session != t.session:
	case chunk.user:
		if r, ok := t.events.sink.(*replay); ok {
			r.prompted(chunk)
		}
	case chunk.media:
		t.events.media(chunk, line)
	default:
		t.events.chunk(chunk)
	}
	return nil
}

// handle takes the agent's requests and notifications, on the goroutine that
// reads. Replies are written from another: the agent may not be reading.
func (c *conn) handle(m wire.Message) {
	switch {
	case m.Method == "session/update":
		var n notification[update]
		if wire.Unmarshal(m.Params, &n) == nil {
			c.update(n.SessionID, &n.Update)
		}
	case m.Method == "$/cancel_request":
		c.withdraw(m.Params)
	case c.profile.methods[m.Method] != nil:
		c.profile.methods[m.Method](c, m)
	case m.ID == nil: // a notification that we do not know
	case m.Method == "session/request_permission":
		c.askPermission(m)
	case m.Method == "elicitation/create":
		c.askQuestion(m)
	default:
		rpc := c.rpc
		go func() { _ = rpc.Refuse(m.ID, wire.MethodNotFound, "Reins does not offer "+m.Method) }()
	}
}

func (c *conn) update(session string, u *update) {
	t := c.turn.Load()
	if t != nil && session != t.session {
		return // a subagent's
	}
	switch u.Kind {
	case "config_option_update":
		c.settings.report(u.Options)
	case "available_commands_update":
		c.offer(u.Commands)
	case "current_mode_update":
		c.settings.record(modeSetting, u.Mode)
	default:
		if t != nil {
			t.events.update(u)
		}
	}
}

// version is that of the Reins module in this program.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == "github.com/reins/reins" && module.Version != "" {
				return module.Version
			}
		}
	}
	return "(devel)"
}
