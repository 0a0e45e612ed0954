package claude

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/seal"
	"github.com/reins/reins/internal/shape"
	"github.com/reins/reins/internal/wire"
)

// A conn is one Claude Code process, holding one session.
type conn struct {
	// These change only while no process runs.
	cfg          driver.Config
	instructions string
	schema       json.RawMessage
	hub          hub
	project      *project
	process      driver.Process
	control      *control

	// The core's goroutine owns these.
	greeting greeting
	selected *selection // nil when Claude Code may have chosen for itself
	// unsavedFork is the id of a copy that has had no message, and so is in no file.
	unsavedFork string

	// The goroutine that reads owns these.
	sessionID string
	events    translator

	// sending keeps a steering message from overtaking a prompt or an interrupt.
	sending sync.Mutex

	mu       sync.Mutex
	commands []command
	approved map[string]wire.Raw // the input of each call that the hook let through
	awaited  *turn               // the turn that the core waits for, if any
	speaking *turn               // the turn that output belongs to
}

// Instruct implements [driver.Instructor].
func (c *conn) Instruct(text string) { c.instructions = text }

// Shape implements [driver.Shaper]. The answer is a tool's input, which has to
// be an object.
func (c *conn) Shape(schema json.RawMessage) bool {
	if !shape.IsObject(schema) {
		return false
	}
	c.schema = schema
	return true
}

// Open implements [driver.Conn].
func (c *conn) Open(ctx context.Context, nativeID string) error {
	if nativeID != "" {
		return c.resume(ctx, nativeID, nativeID)
	}
	id := uuid.NewString()
	c.selected = &selection{c.cfg.Model, c.cfg.Effort}
	return c.open(ctx, id, "--session-id="+id)
}

// Fork implements [driver.Forker].
func (c *conn) Fork(ctx context.Context, nativeID string) error {
	c.unsavedFork = uuid.NewString()
	return c.resume(ctx, nativeID, c.unsavedFork, "--fork-session", "--session-id="+c.unsavedFork)
}

// markSaved comes before each message. Only now does the core hear of a fork, so
// that one released earlier is made again and not taken for lost.
func (c *conn) markSaved() {
	if c.unsavedFork != "" {
		c.cfg.Host.Identify(c.unsavedFork)
		c.unsavedFork = ""
	}
}

func (c *conn) resume(ctx context.Context, from, id string, args ...string) error {
	if uuid.Validate(from) != nil {
		return driver.ErrSessionGone // it would be taken for a title or a file
	}
	return c.open(ctx, id, append(args, "--resume="+from)...)
}

func (c *conn) open(ctx context.Context, id string, session ...string) error {
	if err := errors.Join(checkEffort(c.cfg.Effort), c.announceProject()); err != nil {
		return err
	}
	err := c.start(ctx, id, session)
	if err == nil && c.hub.on() {
		if err = c.awaitHub(ctx); errors.Is(err, errNoHub) {
			c.dropHub(err)
			err = c.start(ctx, id, session)
		}
	}
	if err == nil && c.unsavedFork == "" {
		c.cfg.Host.Identify(id)
	}
	return err
}

// start launches Claude Code and shakes hands.
func (c *conn) start(ctx context.Context, id string, session []string) error {
	process, err := c.launch(ctx, session...)
	if err != nil {
		return err
	}
	c.sessionID = id
	c.events = translator{
		dir: c.cfg.Dir, home: vet.Home(c.cfg.Harness), endpoint: c.cfg.Harness.Endpoint.URL,
		hub: c.hub, namesakes: map[string]bool{},
	}
	startup := newTurn(unprompted{host: c.cfg.Host})
	c.mu.Lock()
	c.speaking, c.approved = startup, map[string]wire.Raw{}
	c.mu.Unlock()
	c.process, c.control = process, newControl(process)
	go c.control.serve(c.cfg.Host, c.accept, c.handle)

	hello := object{"subtype": "initialize", "hooks": hooks()}
	if c.instructions != "" {
		hello["appendSystemPrompt"] = c.instructions
	}
	if c.hub.on() {
		hello["mcpServers"] = c.hub.config()
	}
	if c.schema != nil {
		hello["jsonSchema"] = wire.Raw(c.schema)
	}
	if err := c.control.call(ctx, hello, &c.greeting); err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		return startFailure(err, startup.err)
	}
	if !c.greeting.HooksApplied || !c.greeting.HooksBlock {
		return tooOld(fmt.Errorf("version %s did not take the hooks by which Reins decides permissions", c.greeting.Version))
	}
	c.learnCommands(c.greeting.Commands)
	return nil
}

func (c *conn) stop() {
	_ = c.process.Close() // it exits at the end of its input
	<-c.control.Done()
}

// startFailure explains a handshake that ended in err, after Claude Code
// reported a failure of its own, if it did.
func startFailure(err, reported error) error {
	said := fmt.Sprint(err, reported)
	switch {
	case strings.Contains(said, "No conversation found"):
		return driver.ErrSessionGone
	case reported != nil:
		return reported
	case strings.Contains(said, "unknown option '--await-initialize"),
		strings.Contains(said, "unknown option '--thinking-display"):
		return tooOld(errors.New("this version is too old"))
	case strings.Contains(said, "error: unknown option"), strings.Contains(said, "error: option '"):
		return &driver.Error{Code: event.CodeUnsupported, Err: err, Fix: "Check the harness's args in config."}
	}
	return err
}

func tooOld(err error) error {
	fix := "Update to " + testedVersion + " or later: run claude update."
	return &driver.Error{Code: event.CodeUnsupported, Err: err, Fix: fix}
}

// unprompted takes what a resumed session does before its first prompt.
type unprompted struct {
	seal.Seal
	host driver.Host
}

func (u unprompted) Emit(data event.Data) {
	switch data := data.(type) {
	case event.Notice:
		u.host.Notify(data)
	case event.MessageCompleted:
		u.host.Notify(event.Notice{Topic: "late_output", Text: data.Text})
	}
}

func (unprompted) Authorize(context.Context, driver.Action) driver.Verdict {
	return driver.Verdict{Reason: "No run is in progress. Wait for the next prompt."}
}

func (unprompted) Ask(context.Context, event.RequestOpened) event.RequestResolved {
	return event.RequestResolved{Decision: event.Expired, Reason: "No run is in progress. Wait for the next prompt."}
}

func (unprompted) Artifact(string, driver.File)          {}
func (unprompted) Model(string)                          {}
func (unprompted) Total(event.Usage)                     {}
func (unprompted) Structured(json.RawMessage)            {}
func (unprompted) Retrying(*driver.Error, time.Duration) {}
