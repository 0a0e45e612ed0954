//go:build unix

package guard

import (
	"errors"
	"os"
	"syscall"
)

// A tree is a program, which leads a process group, and all that it started.
type tree struct {
	root    int
	wrapped bool // the root is only the program's parent
	exited  bool
	status  syscall.WaitStatus // the root's, once it has exited
}

// watch returns when whatever is left of the tree should be killed.
func (t *tree) watch(signals <-chan os.Signal, orders <-chan struct{}) {
	ending := false
	for {
		select {
		case _, hostAlive := <-orders:
			if !hostAlive {
				return
			}
			ending = true
			t.terminate()
		case s := <-signals:
			if s != syscall.SIGCHLD || !t.reap() {
				return
			}
			// A wrapper dies of TERM at once; what it wraps keeps its grace.
			if t.exited && (!ending || syscall.Kill(-t.root, 0) != nil) {
				return
			}
		}
	}
}

// kill ends every process of the tree that it is allowed to signal.
func (t *tree) kill() {
	_ = syscall.Kill(-t.root, syscall.SIGKILL)
	if !t.exited && syscall.Kill(t.root, syscall.SIGKILL) == nil {
		for !t.exited {
			_, _ = t.wait(0)
		}
	}
	t.sweep()
}

// reap collects the children that have ended, and reports whether any is left.
func (t *tree) reap() bool {
	for {
		if pid, err := t.wait(syscall.WNOHANG); pid <= 0 {
			return err == nil
		}
	}
}

func (t *tree) wait(options int) (pid int, err error) {
	var status syscall.WaitStatus
	for {
		pid, err = syscall.Wait4(-1, &status, options, nil)
		if pid == t.root {
			t.exited, t.status = true, status
		}
		if !errors.Is(err, syscall.EINTR) {
			return pid, err
		}
	}
}

// killAll reports whether any of the processes could be signalled.
func killAll(pids []int) (hit bool) {
	for _, pid := range pids {
		hit = syscall.Kill(pid, syscall.SIGKILL) == nil || hit
	}
	return hit
}
