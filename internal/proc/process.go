// Package proc starts programs so that nothing they start outlives Reins, even
// when Reins is killed.
package proc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/reins/reins/driver"
)

// termDelay is how long a program has to exit by itself once its stdin is closed.
const termDelay = 250 * time.Millisecond

// A Spec says what to run.
type Spec struct {
	// Path is the program, as [Find] returns it.
	Path string
	// Args do not include the program.
	Args    []string
	Wrapper Wrapper
	// Env is the whole environment: nothing is inherited.
	Env []string
	Dir string
	// Merged sends stderr to stdout.
	Merged bool
	// Stderr, unless nil, gets all that is written there, before Done is closed.
	Stderr io.Writer
	// Lock, if set, names a file that stays locked until the program and its
	// descendants are gone. See [AwaitGuards].
	Lock string
}

// A Wrapper runs a program in a sandbox, on Unix. The zero value is none.
type Wrapper struct {
	// Command goes before the program and its arguments.
	Command []string
	// Stays is set if it waits as the program's parent, rather than become it.
	Stays bool
}

// A Process is a running program with all that it started. When the program
// exits, the rest is killed. It implements [driver.Process].
type Process struct {
	tree   *tree
	stdin  *os.File
	stdout output
	stderr tail
	done   chan struct{}
	err    error // set before done closes
}

var _ driver.Process = (*Process)(nil)

// Start returns once the program is running. If it or its interpreter is missing,
// the error wraps [os/exec.ErrNotFound].
func Start(spec Spec) (*Process, error) {
	if err := spec.Check(); err != nil {
		return nil, fmt.Errorf("cannot run %s: %w", spec.Path, err)
	}
	stdin, feed, errIn := os.Pipe()
	out, stdout, errOut := os.Pipe()
	diagnostics, stderr, errErr := os.Pipe()
	defer closeAll(stdin, stdout, stderr)

	p := &Process{stdin: feed, stdout: output{out}, done: make(chan struct{})}
	err := errors.Join(errIn, errOut, errErr)
	if spec.Merged {
		stderr = stdout
	}
	if err == nil {
		p.tree, err = startTree(spec, stdin, stdout, stderr)
	}
	if err != nil {
		closeAll(feed, out, diagnostics)
		return nil, fmt.Errorf("cannot run %s: %w", spec.Path, err)
	}
	go p.watch(spec.Stderr, output{diagnostics})
	return p, nil
}

func (p *Process) watch(copyTo io.Writer, stderr output) {
	defer close(p.done)
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(io.MultiWriter(&p.stderr, cmp.Or(copyTo, io.Discard)), stderr)
	}()
	status, err := p.tree.wait()
	_ = p.stdin.Close()
	p.stdout.expire()
	stderr.expire()
	<-drained
	if p.err = err; status != 0 {
		p.err = &driver.ExitError{Status: status, Stderr: p.Stderr()}
	}
}

// Read reads stdout. What was written there stays readable after the exit.
func (p *Process) Read(b []byte) (int, error) { return p.stdout.Read(b) }

// Write writes to stdin.
func (p *Process) Write(b []byte) (int, error) { return p.stdin.Write(b) }

// Close closes stdin, which also ends a blocked Write. It may be called many times.
func (p *Process) Close() error {
	if err := p.stdin.Close(); !errors.Is(err, os.ErrClosed) {
		return err
	}
	return nil
}

// Stderr returns the last few kilobytes written there.
func (p *Process) Stderr() string { return p.stderr.String() }

// Done is closed when the program and its descendants are gone.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for Done, and returns a [*driver.ExitError] unless the status was 0.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Stop closes stdin, sends TERM after a short pause, and kills the tree once ctx
// is done. It returns when all are gone; how they ended is for Wait to say.
func (p *Process) Stop(ctx context.Context) error {
	err := p.Close()
	defer context.AfterFunc(ctx, p.tree.kill)()
	defer time.AfterFunc(termDelay, p.tree.terminate).Stop()
	<-p.done
	return err
}

// Kill ends the tree at once, and does not wait for it.
func (p *Process) Kill() { p.tree.kill() }

// closeAll accepts nil files, as a failed os.Pipe returns them.
func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
