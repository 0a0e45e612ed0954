package remote

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/api/rest"
)

const (
	// firstPatience is for a server that has not answered yet, and is more likely off than cut off.
	firstPatience = 3 * time.Second
	// commandsLimit is how long a turn waits for the list of slash commands.
	commandsLimit = 2 * time.Second
)

// A conn is one session of the far side's.
type conn struct {
	cfg          driver.Config
	instructions string
	schema       json.RawMessage

	server *server
	// life ends when the conn is released.
	life context.Context
	// session is empty until a new one has had a prompt, so that none is left unused.
	session string
	// turn is the one in progress, if there is one.
	turn atomic.Pointer[turn]
}

func (c *conn) Instruct(text string) { c.instructions = text }

func (c *conn) Shape(schema json.RawMessage) bool {
	c.schema = schema
	return true
}

func (c *conn) Open(ctx context.Context, nativeID string) error {
	if err := c.reach(ctx); err != nil || nativeID == "" {
		return err
	}
	session, err := c.find(ctx, nativeID)
	if err != nil {
		return err
	}
	return c.adopt(ctx, session)
}

func (c *conn) Fork(ctx context.Context, nativeID string) error {
	if err := c.reach(ctx); err != nil {
		return err
	}
	parent, err := c.find(ctx, nativeID)
	if err != nil {
		return err
	}
	name := newName()
	fork, err := c.create(ctx, name, sessionPath(parent.ID)+"/fork", rest.NewFork{Name: name})
	if err != nil {
		return c.server.explain(err)
	}
	return c.adopt(ctx, fork)
}

func (c *conn) reach(ctx context.Context) (err error) {
	if c.server, err = newServer(c.cfg.Harness); err != nil {
		return err
	}
	s := c.server
	life, end := context.WithCancel(context.Background())
	c.life = life
	c.cfg.Scope.Defer(func(context.Context) error {
		end()
		s.hangUp()
		return nil
	})
	return s.greet(ctx, min(firstPatience, s.Patience))
}

func sessionPath(id string) string { return "/sessions/" + url.PathEscape(id) }

// A native id has the folder after the session's id, since config may come to name another.
const inFolder = "@"

func (c *conn) find(ctx context.Context, nativeID string) (session rest.Session, _ error) {
	id, dir, _ := strings.Cut(nativeID, inFolder)
	if dir != c.server.Dir {
		return session, driver.ErrSessionGone
	}
	err := c.server.do(ctx, call{method: http.MethodGet, path: sessionPath(id), out: &session})
	if refused(err, rest.NotFound) {
		return session, driver.ErrSessionGone
	}
	return session, c.server.explain(err)
}

// adopt makes a far session this conn's. A model or an effort stays chosen there,
// so going back to the default takes a change of its settings.
func (c *conn) adopt(ctx context.Context, session rest.Session) error {
	if had := session.Settings; had.Model != "" && c.cfg.Model == "" || had.Effort != "" && c.cfg.Effort == "" {
		patch := rest.SessionPatch{Model: &c.cfg.Model, Effort: &c.cfg.Effort}
		if err := c.server.do(ctx, call{method: http.MethodPatch, path: sessionPath(session.ID), in: patch}); err != nil {
			return c.server.explain(err)
		}
	}
	c.session = session.ID
	c.cfg.Host.Identify(session.ID + inFolder + c.server.Dir)
	if len(c.cfg.Policy.Dirs) > 0 {
		c.notify("%s works on another machine, so it does without the added folders: %s.", c.server.name, strings.Join(c.cfg.Policy.Dirs, ", "))
	}
	return nil
}

// begin creates the far session, unless there is one.
func (c *conn) begin(ctx context.Context) error {
	if c.session != "" {
		return nil
	}
	s, name := c.server, newName()
	session, err := c.create(ctx, name, "/sessions", rest.NewSession{Name: name, Dir: s.Dir, Settings: rest.Settings{Harness: s.Harness}})
	if refused(err, rest.Invalid) {
		return s.noDir(err)
	} else if err != nil {
		return s.explain(err)
	}
	c.notify("%s is %s in %s at %s, as the session %s. It has that machine's files, instruction files, skills and hub tools, and none of this one's. "+
		"Diff and undo here do not cover it.", s.name, s.Harness, session.Dir, s.URL, name)
	return c.adopt(ctx, session)
}

// newName returns one for a far session, which makes it safe to ask for that twice.
func newName() string { return "remote-" + strings.ToLower(rand.Text()[:12]) }

func (c *conn) create(ctx context.Context, name, path string, body any) (session rest.Session, _ error) {
	err := c.server.do(ctx, call{method: http.MethodPost, path: path, in: body, out: &session})
	if refused(err, rest.NameTaken) { // by a try whose reply was lost
		err = c.server.do(ctx, call{method: http.MethodGet, path: sessionPath(name), out: &session})
	}
	return session, err
}

func (c *conn) notify(format string, args ...any) {
	c.cfg.Host.Notify(event.Notice{Topic: noticeTopic, Text: fmt.Sprintf(format, args...)})
}

func (c *conn) Models(ctx context.Context) ([]driver.Model, error) {
	var models rest.List[driver.Model]
	err := c.server.inquire(ctx, c.server.harnessPath()+"/models", &models)
	return models.Items, err
}

// offerCommands passes on those that the far harness has named, if that is quick.
func (c *conn) offerCommands(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, commandsLimit)
	defer cancel()
	var commands rest.List[driver.SlashCommand]
	if c.server.send(ctx, call{method: http.MethodGet, path: sessionPath(c.session) + "/commands", out: &commands}) == nil {
		c.cfg.Host.Offer(commands.Items)
	}
}
