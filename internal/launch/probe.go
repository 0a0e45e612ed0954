package launch

import (
	"context"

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
		status.Problem, status.Fix = h.Hide(status.Problem), h.runnable(status.Fix)
		return status
	}
	status := driver.Status{State: driver.NotInstalled, Problem: err.Error(), Fix: h.installCommand()}
	if Code(err) == event.CodeNeedsLogin {
		status.State, status.Fix = driver.NeedsLogin, "export "+h.Definition.Endpoint.APIKeyEnv+"=KEY"
	}
	return status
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
