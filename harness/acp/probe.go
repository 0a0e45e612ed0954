package acp

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/seal"
)

// Probe opens a session in an empty folder, as only that shows whether an agent
// is logged in. An agent with no way to log in is spared the session.
func (p *profile) Probe(ctx context.Context, h driver.Harness) driver.Status {
	if p.probe != nil {
		return p.probe(ctx, h)
	}
	c := p.newConn(driver.Config{
		Harness: h,
		Dir:     filepath.Join(h.DataDir, "probe"),
		Policy:  driver.Policy{Permission: driver.ReadOnly},
		Scope:   &driver.Scope{},
		Host:    nobody{},
	})
	defer func() { _ = c.cfg.Scope.Close(ctx) }() // what it found stands either way

	err := os.MkdirAll(c.cfg.Dir, 0o700)
	if err == nil {
		err = c.start(ctx)
	}
	if err == nil && len(c.agent.AuthMethods) > 0 {
		err = c.openSession(ctx, "")
	}
	status := driver.Status{State: driver.Ready, Version: c.agent.Info.Version, Auth: c.launch.auth}
	if err == nil {
		return status
	}
	status.State, status.Problem = driver.Broken, err.Error()
	if cause, ok := errors.AsType[*driver.Error](err); ok {
		status.Fix = cause.Fix
		if cause.Code == event.CodeNeedsLogin {
			status.State, status.Auth, status.Fix = driver.NeedsLogin, "", cmp.Or(cause.Fix, p.about().Login)
		}
	}
	return status
}

// nobody is the host of a session that will get no prompt.
type nobody struct{ seal.Seal }

func (nobody) Identify(string)             {}
func (nobody) Offer([]driver.SlashCommand) {}
func (nobody) Notify(event.Notice)         {}
func (nobody) Confine(...string) bool      { return false }
func (nobody) Disclose(driver.Leak) error  { return nil }
func (nobody) Native([]byte)               {}
