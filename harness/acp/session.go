package acp

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// openSession resumes the session with that id, or with none begins one.
func (c *conn) openSession(ctx context.Context, nativeID string) error {
	switch {
	case nativeID == "":
		return c.setUp(ctx, "session/new", "")
	case c.agent.Can.Session.Resume != nil: // spares us the replay
		return c.setUp(ctx, "session/resume", nativeID)
	case c.agent.Can.Load:
		return c.setUp(ctx, "session/load", nativeID)
	}
	return fmt.Errorf("%w: the agent cannot resume sessions", driver.ErrSessionGone)
}

// setUp calls one of the methods that give the conn its session.
func (c *conn) setUp(ctx context.Context, method, nativeID string) error {
	if nativeID != "" && c.launch.mend != nil {
		if err := c.launch.mend(nativeID); err != nil {
			return fmt.Errorf("%w: %w", driver.ErrSessionGone, err)
		}
	}
	request := sessionRequest{SessionID: nativeID, Dir: c.cfg.Dir, MCPServers: c.mcpServers(), Meta: c.launch.meta}
	if c.agent.Can.Session.Dirs != nil {
		request.Dirs = slices.Concat(c.cfg.Policy.Dirs, c.cfg.Policy.ReadDirs)
	}

	var session sessionResponse
	err := c.call(ctx, method, request, &session)
	if needsLogin(err) && c.authenticate(ctx) {
		err = c.call(ctx, method, request, &session)
	}
	// Agents have no common way to say that a session is missing.
	if _, refused := errors.AsType[*refusal](err); refused && nativeID != "" && !needsLogin(err) {
		return fmt.Errorf("%w: %w", driver.ErrSessionGone, err)
	}
	if err != nil {
		return err
	}
	if nativeID != "" && method != "session/fork" {
		session.SessionID = nativeID
	}
	if session.SessionID == "" && nativeID != "" {
		return fmt.Errorf("%w: the agent made no copy of it", driver.ErrSessionGone)
	}
	if session.SessionID == "" {
		return fmt.Errorf("answered %s with no session id", method)
	}
	c.sessionID = session.SessionID
	c.settings.open(session, c.launch.defaultModel)
	return nil
}

// authenticate reports whether the agent has taken up the user's stored login.
func (c *conn) authenticate(ctx context.Context) bool {
	if c.profile.authMethod == nil {
		return false
	}
	id := c.profile.authMethod(ctx, c.cfg.Harness)
	return id != "" && c.call(ctx, "authenticate", object{"methodId": id}, nil) == nil
}

func needsLogin(err error) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.code == event.CodeNeedsLogin
}
