package driver

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A Harness is an agent CLI as the user configured it.
type Harness struct {
	Name string
	// Args are native arguments to pass on. A driver refuses those that would
	// weaken the gate.
	Args []string
	// Options are native settings to pass on, under the same rule.
	Options map[string]any
	// Endpoint, if its URL is set, replaces the maker's model service.
	Endpoint Endpoint
	// Remote and RemoteToken are set for a [Description.Remote]. The token is empty
	// if its variable is not set.
	Remote      Remote
	RemoteToken string
	// Env is the environment that the harness will get, as KEY=VALUE.
	Env []string
	// DataDir is a folder of Reins's where the driver may keep files. It may
	// not exist yet.
	DataDir string

	// Start runs the harness's program under a guard, so that nothing it starts
	// outlives Reins. The process is stopped with the Conn, or after the probe.
	// A [Description.Service] has no program, and can start only a [Command.Program].
	Start func(context.Context, Command) (Process, error)
}

// Getenv returns a variable of the harness's environment.
func (h Harness) Getenv(key string) string {
	for _, entry := range slices.Backward(h.Env) {
		if value, ok := strings.CutPrefix(entry, key+"="); ok {
			return value
		}
	}
	return ""
}

const maxOutput = 16 << 20

// Output runs the program to its end and returns what it printed, which is worth
// reading even with an error, such as an [*ExitError]. The program is killed if ctx
// ends, or if it prints more than 16 MiB.
func (h Harness) Output(ctx context.Context, c Command) ([]byte, error) {
	p, err := h.Start(ctx, c)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, p.Kill)()
	_ = p.Close() // it has no input to wait for
	out, err := io.ReadAll(io.LimitReader(p, maxOutput+1))
	if len(out) > maxOutput {
		out, err = out[:maxOutput], fmt.Errorf("the program printed more than %d MiB, and was stopped", maxOutput>>20)
	}
	if err != nil {
		p.Kill()
	}
	if err = cmp.Or(err, p.Wait()); err != nil {
		return out, cmp.Or(ctx.Err(), err)
	}
	return out, nil
}

// An Endpoint is a model service that speaks the harness's own API.
type Endpoint struct {
	// URL has no trailing slash and no trailing /v1.
	URL string
	// APIKey is empty if the service needs none. Keep it out of arguments.
	APIKey string
	// APIKeyEnv names the key's variable. It is set in place of APIKey for a [Reopener].
	APIKeyEnv string
}

// A Command says how to start the harness's program.
type Command struct {
	// Program, if set, runs in place of the configured command, as a shell does
	// for a harness that has Reins run its commands.
	Program string
	// Args follow the configured command. They do not include [Harness.Args].
	Args []string
	// Env is laid over [Harness.Env]. An entry without "=" unsets a variable.
	Env []string
	Dir string
	// MergeStderr sends stderr to stdout, as a terminal shows them.
	MergeStderr bool
	// Scope, if set, stops the process in place of the Conn's. See to it that the
	// scope is closed.
	Scope *Scope
	// Shared marks a process in such a Scope that serves other sessions too. The
	// next owner of this one then does not wait for it to end.
	Shared bool
}

// A Process is a running harness. Read reads its stdout, Write writes to its
// stdin, and Close closes its stdin. Its stderr is drained by the core.
type Process interface {
	io.ReadWriteCloser

	// Wait returns once the process and its descendants are gone, with an
	// [*ExitError] unless it exited with status 0. It may be called many times.
	Wait() error

	// Kill ends the process and its descendants at once, and does not wait.
	Kill()

	// Stderr returns the last few kilobytes that the process wrote there.
	Stderr() string
}

// An ExitError reports a process that ended badly.
type ExitError struct {
	// Status is the exit status, or 128 plus the signal that ended it.
	Status int
	// Stderr is the end of what it wrote there.
	Stderr string
}

func (e *ExitError) Error() string {
	if tail := strings.TrimSpace(e.Stderr); tail != "" {
		return fmt.Sprintf("exit status %d: %s", e.Status, tail)
	}
	return fmt.Sprintf("exit status %d", e.Status)
}
