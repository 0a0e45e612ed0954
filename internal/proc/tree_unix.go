//go:build unix

package proc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"github.com/reins/reins/internal/proc/guard"
)

// A tree is the host's end of a guard.
type tree struct {
	guard *exec.Cmd
	// life kills the tree when it closes, as it would if it became garbage. The
	// goroutine in wait keeps it reachable.
	life *os.File
}

func startTree(spec Spec, stdin, stdout, stderr *os.File) (*tree, error) {
	self, errSelf := guard.Executable()
	orders, life, errLife := os.Pipe()
	report, reporter, errReport := os.Pipe()
	lock, errLock := holdLock(spec.Lock)
	defer closeAll(report)

	role := guard.Plain
	if spec.Wrapper.Stays {
		role = guard.Wrapped
	}
	t := &tree{life: life, guard: &exec.Cmd{
		Path:       self,
		Args:       slices.Concat([]string{guard.Name}, spec.Wrapper.Command, []string{spec.Path}, spec.Args),
		Env:        append(slices.Clip(spec.Env), guard.Variable+"="+role),
		Dir:        spec.Dir,
		Stdin:      stdin,
		Stdout:     stdout,
		Stderr:     stderr,
		ExtraFiles: []*os.File{orders, reporter, lock},
	}}
	Detach(t.guard)
	err := errors.Join(errSelf, errLife, errReport, errLock)
	if err == nil {
		err = t.guard.Start()
	}
	closeAll(orders, reporter, lock)
	if err != nil {
		t.kill()
		return nil, err
	}

	var errno [1]byte
	if _, err := report.Read(errno[:]); err != nil {
		status, _ := t.wait()
		return nil, fmt.Errorf("its guard exited with status %d", status)
	}
	if errno[0] != 0 {
		_, _ = t.wait()
		return nil, explain(syscall.Errno(errno[0]))
	}
	return t, nil
}

// explain words the ways in which a file that passed [Spec.check] does not run.
func explain(errno syscall.Errno) error {
	switch errno {
	case syscall.ENOENT:
		return notFound("the loader that it names is missing; install a build for this system")
	case syscall.ENOEXEC:
		return fmt.Errorf("%w; install a build for this system, or begin a script with a #! line", errno)
	}
	return errno
}

func (t *tree) terminate() { _, _ = t.life.Write([]byte{0}) }
func (t *tree) kill()      { _ = t.life.Close() }

func (t *tree) wait() (status int, err error) {
	defer t.kill()
	err = t.guard.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return guard.Status(exit.Sys().(syscall.WaitStatus)), nil
	}
	return 0, err
}

// lockShared locks f until its last copy is closed, in whichever process.
func lockShared(f *os.File) error { return syscall.Flock(int(f.Fd()), syscall.LOCK_SH) }

// Detach gives cmd its own session, so that it survives its parent and terminal.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }
