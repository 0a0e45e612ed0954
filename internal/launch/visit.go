package launch

import (
	"context"
	"errors"
	"os"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/seal"
)

// Models asks the harness which models it offers. It runs in an empty folder,
// so that no project has a say.
func (h *Harness) Models(ctx context.Context) (models []driver.Model, err error) {
	dir, err := os.MkdirTemp("", "reins-models-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	type lister interface {
		driver.Conn
		driver.ModelLister
	}
	err = visit(ctx, h, dir, "does not list its models", func(conn lister) error {
		if err := conn.Open(ctx, ""); err != nil {
			return err
		}
		models, err = conn.Models(ctx)
		return err
	})
	return models, err
}

// visit lends use a Conn that will get no prompt, if it has the ability A.
func visit[A any](ctx context.Context, h *Harness, dir, lack string, use func(A) error) error {
	var instance Instance
	defer killOnEnd(ctx, &instance)()
	conn, err := h.Connect(&instance, "", driver.Config{
		Dir: dir, Model: h.Definition.Model, Policy: driver.Policy{Permission: driver.Ask}, Host: deafHost{},
	})
	if err != nil {
		return err
	}
	able, ok := conn.(A)
	if !ok {
		return &driver.Error{Code: event.CodeUnsupported, Err: errors.New(lack), Fix: "See its own documentation."}
	}
	if err := Prepare(ctx, &instance.Scope, conn); err != nil {
		return err
	}
	return use(able)
}

// deafHost serves a Conn that will be given no prompt.
type deafHost struct{ seal.Seal }

func (deafHost) Identify(string)             {}
func (deafHost) Offer([]driver.SlashCommand) {}
func (deafHost) Notify(event.Notice)         {}
func (deafHost) Confine(...string) bool      { return false }
func (deafHost) Disclose(driver.Leak) error  { return nil }
func (deafHost) Native([]byte)               {}
