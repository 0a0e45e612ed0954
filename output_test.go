//go:build unix

package reins_test

import (
	"context"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

// An inProcess puppet has no program.
type inProcess struct{ *puppet }

func (inProcess) Describe() driver.Description { return driver.Description{Name: "a", Service: true} }

func TestAnAgentInThisProcessRunsCommandsThatCannotHoldItUp(t *testing.T) {
	t.Parallel()
	bound := make(chan driver.Harness, 1)
	p := &puppet{open: func(_ context.Context, c *conn, _ string) error {
		bound <- c.Harness
		return nil
	}}
	r := rig.Open(t, testbed.New(t), reins.Options{Drivers: []driver.Driver{inProcess{p}}})
	r.Ask(r.Begin(reins.Settings{}), "hello")
	h := <-bound
	shell := func(ctx context.Context, script string) ([]byte, error) {
		return h.Output(ctx, driver.Command{Program: "sh", Args: []string{"-c", script}, Dir: r.Bed.Dir})
	}

	_, err := h.Output(r.Ctx, driver.Command{})
	holds(t, err.Error(), "Command.Program")

	out, err := shell(r.Ctx, "yes")
	equal(t, "bytes kept", len(out), 16<<20)
	holds(t, err.Error(), "more than 16 MiB")

	ctx, cancel := context.WithCancel(r.Ctx)
	stopped := make(chan error)
	go func() {
		out, err = shell(ctx, "echo so far; touch begun; sleep 1000")
		stopped <- err
	}()
	testbed.Await(t, "the command", func() bool { return r.Bed.Exists("begun") })
	cancel()
	is(t, <-stopped, context.Canceled)
	equal(t, "output", string(out), "so far\n")
	r.Bed.AwaitNoProcesses()
}
