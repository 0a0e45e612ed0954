package launch

import (
	"context"
	"errors"
	"os"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// Probe says whether the harness could run a turn now.
func (h *Harness) Probe(ctx context.Context) driver.Status {
	var instance Instance
	defer killOnEnd(ctx, &instance)()
	bound, err := h.bind(&instance, "")
	if err == nil {
		status := h.driver.Probe(ctx, bound)
		status.Fix = h.runnable(status.Fix)
		return status
	}
	status := driver.Status{State: driver.NotInstalled, Problem: err.Error(), Fix: h.installCommand()}
	if Code(err) == event.CodeNeedsLogin {
		status.State, status.Fix = driver.NeedsLogin, "export "+h.Definition.Endpoint.APIKeyEnv+"=KEY"
	}
	return status
}

// Models asks the harness which models it offers. It runs in an empty folder,
// so that no project has a say.
func (h *Harness) Models(ctx context.Context) ([]driver.Model, error) {
	dir, err := os.MkdirTemp("", "reins-models-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	var instance Instance
	defer killOnEnd(ctx, &instance)()
	conn, err := h.Connect(&instance, "", driver.Config{
		Dir: dir, Model: h.Definition.Model, Policy: driver.Policy{Permission: driver.Ask}, Host: deafHost{},
	})
	if err != nil {
		return nil, err
	}
	lister, ok := conn.(driver.ModelLister)
	if !ok {
		return nil, &driver.Error{
			Code: event.CodeUnsupported, Err: errors.New("does not list its models"), Fix: "See its own documentation.",
		}
	}
	if err := Prepare(ctx, &instance.Scope, conn); err != nil {
		return nil, err
	}
	if err := conn.Open(ctx, ""); err != nil {
		return nil, err
	}
	return lister.Models(ctx)
}

// Prepare runs the core's steps along with conn's own.
func Prepare(ctx context.Context, scope *driver.Scope, conn driver.Conn, steps ...driver.Step) error {
	if p, ok := conn.(driver.Preparer); ok {
		steps = append(steps, p.Steps()...)
	}
	return scope.Prepare(ctx, steps...)
}

// killOnEnd kills an instance when ctx ends or the returned function is called.
func killOnEnd(ctx context.Context, instance *Instance) func() {
	ctx, cancel := context.WithCancel(ctx)
	killed := make(chan struct{})
	context.AfterFunc(ctx, func() {
		defer close(killed)
		_ = instance.Close(ctx) // it had nothing to save
	})
	return func() {
		cancel()
		<-killed
	}
}

// deafHost serves a Conn that will be given no prompt.
type deafHost struct{}

func (deafHost) Identify(string)            {}
func (deafHost) Notify(event.Notice)        {}
func (deafHost) Disclose(driver.Leak) error { return nil }
func (deafHost) Native([]byte)              {}
