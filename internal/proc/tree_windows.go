package proc

import (
	"errors"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// killed is the status that a kill gives on Unix.
const killed = 128 + 9

var ntResumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

// A tree is a job object. The system kills its processes when its handle closes,
// so Windows needs no guard process.
type tree struct {
	program *exec.Cmd
	lock    *os.File

	mu  sync.Mutex
	job windows.Handle // zero once closed
}

func startTree(spec Spec, stdin, stdout, stderr *os.File) (*tree, error) {
	argv, err := unshim(spec.Path, spec.Args, spec.Env)
	if err != nil {
		return nil, err
	}
	t := &tree{program: &exec.Cmd{
		Path:   argv[0],
		Args:   argv,
		Env:    append([]string{}, spec.Env...),
		Dir:    spec.Dir,
		Stdin:  stdin,
		Stdout: stdout,
		Stderr: stderr,
		// Suspended, it can start nothing before it is in the job.
		SysProcAttr: &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW},
	}}
	if t.lock, err = holdLock(spec.Lock); err != nil {
		return nil, err
	}
	if err := t.program.Start(); err != nil {
		closeAll(t.lock)
		return nil, err
	}
	var errEnter error
	err = t.program.Process.WithHandle(func(h uintptr) { errEnter = t.enter(windows.Handle(h)) })
	if err := errors.Join(err, errEnter); err != nil {
		_ = t.program.Process.Kill()
		_, _ = t.wait()
		return nil, err
	}
	return t, nil
}

// enter puts a suspended process in a new job and lets it run.
func (t *tree) enter(process windows.Handle) (err error) {
	if t.job, err = windows.CreateJobObject(nil, nil); err != nil {
		return err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(t.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return err
	}
	if err := windows.AssignProcessToJobObject(t.job, process); err != nil {
		return err
	}
	if status, _, _ := ntResumeProcess.Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

// terminate does nothing: a program without a console cannot be asked to end.
func (*tree) terminate() {}

func (t *tree) kill() {
	t.mu.Lock()
	defer t.mu.Unlock()
	_ = windows.TerminateJobObject(t.job, killed)
}

func (t *tree) wait() (status int, err error) {
	err = t.program.Wait()
	t.kill()
	for t.populated() {
		time.Sleep(time.Millisecond) // a job's handle does not signal that it is empty
	}
	t.mu.Lock()
	_ = windows.CloseHandle(t.job)
	t.job = 0
	t.mu.Unlock()
	closeAll(t.lock)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode(), nil
	}
	return 0, err
}

func (t *tree) populated() bool {
	var accounting struct { // JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
		_      [4]int64
		_      [2]uint32
		active uint32
		_      uint32
	}
	err := windows.QueryInformationJobObject(t.job, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(&accounting)), uint32(unsafe.Sizeof(accounting)), nil)
	return err == nil && accounting.active > 0
}

func lockShared(f *os.File) error {
	return windows.LockFileEx(windows.Handle(f.Fd()), 0, 0, 1, 0, new(windows.Overlapped))
}

// Detach gives cmd no console, so that it survives its parent and terminal.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}
