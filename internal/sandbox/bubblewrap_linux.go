package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/reins/reins/internal/proc"
)

const trialLimit = 10 * time.Second

// trials holds a func() error for each bwrap that has been found, by path.
var trials sync.Map

func bubblewrap(env []string) (Backstop, error) {
	path, err := proc.Find("bwrap", env)
	if err != nil {
		return Backstop{}, errors.New("bwrap is not on PATH")
	}
	b := bwrap(path)
	trial, _ := trials.LoadOrStore(path, sync.OnceValue(b.try))
	if err := trial.(func() error)(); err != nil {
		return Backstop{}, err
	}
	return Backstop{Name: "bubblewrap", wrap: b.wrap, stays: true}, nil
}

// A bwrap is the path of that program.
type bwrap string

// try runs it, since containers and security modules often deny it namespaces.
func (b bwrap) try() error {
	ctx, cancel := context.WithTimeout(context.Background(), trialLimit)
	defer cancel()
	cmd := exec.CommandContext(ctx, string(b), append(b.readOnly()[1:], "--", string(b), "--version")...)
	cmd.Env, cmd.Dir, cmd.WaitDelay = []string{}, "/", time.Second
	out, err := cmd.CombinedOutput()
	if err == nil {
		return nil
	}
	if complaint, _, _ := bytes.Cut(bytes.TrimSpace(out), []byte("\n")); len(complaint) > 0 {
		err = errors.New(string(complaint))
	}
	return fmt.Errorf("%s does not run: %w", b, err)
}

// readOnly shares the network, for the model and the hub. It must cut off
// /proc/PID/root of the processes outside, where the disk is writable. A user
// namespace does so, and keeps the process ids that harnesses put in lock files;
// but in one, root could not read the files of others.
func (b bwrap) readOnly() []string {
	command := []string{string(b), "--die-with-parent", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"}
	if os.Getuid() != 0 {
		return append(command, "--unshare-user")
	}
	// With all its capabilities, root could mount the disk writable again.
	return append(command, "--unshare-pid", "--cap-drop", "ALL", "--cap-add", "CAP_DAC_OVERRIDE")
}

// wrap relies on a later mount covering an earlier one.
func (b bwrap) wrap(l layout) ([]string, error) {
	command := b.readOnly()
	mount := func(how, path string) { command = append(command, how, path, path) }
	for _, path := range l.writable {
		mount("--bind", path)
	}
	for _, h := range l.holes {
		for _, folder := range h.way() {
			mount("--bind", folder) // a mount point cannot be renamed
		}
	}
	for _, h := range l.holes {
		mount("--ro-bind", h.path)
	}
	mount("--bind", l.temp)
	return append(command, "--"), nil
}
