package compare

import (
	"context"
	"errors"
	"io"
	"runtime"
	"strings"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/proc"
)

const (
	// maxText is how much is kept of an answer, and of a check's output.
	maxText = 8 << 10
	// checkGrace is how long a check has to stop before it is killed.
	checkGrace = 2 * time.Second
)

// shell returns the command line that runs a script.
func shell(script string) (program string, args []string) {
	if runtime.GOOS == "windows" { // cmd.exe has rules for quoting that no caller can meet
		return "powershell", []string{"-NoProfile", "-NonInteractive", "-Command", script}
	}
	return "/bin/sh", []string{"-c", "--", script}
}

// runCheck runs a check in dir. Nothing that it starts outlives it.
func runCheck(ctx context.Context, script, dir string, env []string, limit time.Duration) (*CheckResult, error) {
	program, args := shell(script)
	path, err := proc.Find(program, env)
	if err != nil {
		return nil, err
	}
	// A git hook sets the last three, which would turn a check's git on the checkout.
	env = proc.Environ(env, []string{"PWD=" + dir, "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"})
	start := time.Now()
	p, err := proc.Start(proc.Spec{Path: path, Args: args, Env: env, Dir: dir, Merged: true})
	if err != nil {
		return nil, err
	}
	_ = p.Close() // it gets no input

	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	spare := context.AfterFunc(limited, func() {
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), checkGrace)
		defer cancel()
		_ = p.Stop(grace) // Wait says how it ended
	})
	var output tail
	_, _ = io.Copy(&output, p) // neither side fails
	err = p.Wait()
	stopped := !spare()

	result := &CheckResult{TimedOut: stopped, Seconds: time.Since(start).Seconds(), Output: output.String()}
	if exit, ok := errors.AsType[*driver.ExitError](err); ok {
		result.ExitCode, err = exit.Status, nil
	}
	if stopped && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return result, err
}

func (r *CheckResult) passed() bool { return r.ExitCode == 0 && !r.TimedOut }

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(b []byte) (int, error) {
	*t = append(*t, b...)
	*t = (*t)[max(0, len(*t)-maxText):]
	return len(b), nil
}

func (t tail) String() string { return strings.ToValidUTF8(string(t), "") } // the cut may split a character
