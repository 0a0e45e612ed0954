// Package git runs the user's git.
package git

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os/exec"
	"slices"

	"github.com/reins/reins/internal/proc"
)

// A Repo is a folder in which git is run.
type Repo struct {
	Dir string
	// Env is the user's environment, as KEY=VALUE.
	Env []string
	// own are variables of ours, which may point git elsewhere.
	own []string
}

// With returns r with more variables, such as GIT_INDEX_FILE.
func (r Repo) With(variables ...string) Repo {
	r.own = slices.Concat(r.own, variables)
	return r
}

// redirecting are set when Reins is started by a git hook, and would turn our
// commands on the repository that ran it.
var redirecting = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES",
}

// Run runs git with that input, which may be nil, and returns what it printed.
func (r Repo) Run(ctx context.Context, input io.Reader, args ...string) ([]byte, error) {
	cmd, explain := r.command(ctx, input, args)
	out, err := cmd.Output()
	return out, explain(err)
}

// Stream is like Run, but hands the output to read as it comes. Git is stopped
// if read fails.
func (r Repo) Stream(ctx context.Context, input io.Reader, read func(*bufio.Reader) error, args ...string) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd, explain := r.command(ctx, input, args)
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return explain(err)
	}
	if err := read(bufio.NewReader(out)); err != nil {
		stop()
		_ = cmd.Wait() // it was killed, or else has said why the output fell short
		return explain(err)
	}
	return explain(cmd.Wait())
}

// command also returns a function that adds git's complaint to an error.
func (r Repo) command(ctx context.Context, input io.Reader, args []string) (*exec.Cmd, func(error) error) {
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = r.Dir, input, &complaint
	cmd.Env = proc.Environ(r.Env, redirecting, []string{"LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0"}, r.own)
	return cmd, func(err error) error {
		switch said := bytes.TrimSpace(complaint.Bytes()); {
		case err == nil:
			return nil
		case len(said) == 0:
			return fmt.Errorf("git %s: %w", args[0], err)
		default:
			return fmt.Errorf("git %s: %w: %s", args[0], err, said)
		}
	}
}
