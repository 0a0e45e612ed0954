//go:build unix

package guard

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
)

// A process is a guard if it starts under this name with this variable set.
const (
	Name     = "reins-guard"
	Variable = "REINS_GUARD"
)

// The values of the variable.
const (
	Plain = "plain"
	// Wrapped says that the command is a wrapper, whose death kills the program.
	Wrapped = "wrapped"
)

// The files that a guard inherits after its stdio.
const (
	// lifeFD is a pipe from the host. A byte asks the tree to end, and the
	// pipe's end kills it.
	lifeFD = 3 + iota
	// reportFD is a pipe to the host. It gets one byte: the errno of starting
	// the program, or zero.
	reportFD
	// lockFD, if open, is only held.
	lockFD
)

func init() {
	if len(os.Args) < 2 || os.Args[0] != Name || os.Getenv(Variable) == "" {
		return
	}
	wrapped := os.Getenv(Variable) == Wrapped
	_ = os.Unsetenv(Variable)
	// Unlike os.Exit, this skips the race detector's pause of a second.
	syscall.Exit(run(os.Args[1:], wrapped))
}

func run(argv []string, wrapped bool) int {
	pid, err := spawn(argv)

	// Notify starts threads, which the program need not wait for. It may have exited already.
	signals := make(chan os.Signal, 8)
	signals <- syscall.SIGCHLD
	signal.Notify(signals, syscall.SIGCHLD, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)

	errno, _ := errors.AsType[syscall.Errno](err)
	_, _ = syscall.Write(reportFD, []byte{byte(errno)}) // a dead host shows on the life pipe
	if err != nil {
		return 127
	}
	// The host must see the pipes close when the program closes them.
	for _, fd := range []int{syscall.Stdin, syscall.Stdout, syscall.Stderr, reportFD} {
		_ = syscall.Close(fd)
	}

	t := &tree{root: pid, wrapped: wrapped}
	t.watch(signals, orders())
	t.kill()
	return Status(t.status)
}

func spawn(argv []string) (pid int, err error) {
	for fd := lifeFD; fd <= lockFD; fd++ {
		syscall.CloseOnExec(fd)
	}
	sys := &syscall.SysProcAttr{Setpgid: true}
	if err := adopt(sys); err != nil {
		return 0, err
	}
	return syscall.ForkExec(argv[0], argv, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: sys})
}

// orders yields once for each byte on the life pipe, and closes with it.
func orders() <-chan struct{} {
	c := make(chan struct{})
	go func() {
		defer close(c)
		life := os.NewFile(lifeFD, "life")
		for {
			if _, err := life.Read(make([]byte, 1)); err != nil {
				return
			}
			c <- struct{}{}
		}
	}()
	return c
}

// Status is a process's exit status as a shell reports it.
func Status(s syscall.WaitStatus) int {
	if s.Signaled() {
		return 128 + int(s.Signal())
	}
	return s.ExitStatus()
}
