package guard

import (
	"bytes"
	"os"
	"strconv"
	"syscall"
)

const prSetChildSubreaper = 36

// Executable names the running binary, even after its file was replaced.
func Executable() (string, error) { return "/proc/self/exe", nil }

// adopt makes every orphan of the tree a child of the guard.
func adopt(program *syscall.SysProcAttr) error {
	// This follows the forking thread, and init runs on the main one.
	program.Pdeathsig = syscall.SIGKILL
	if _, _, errno := syscall.RawSyscall(syscall.SYS_PRCTL, prSetChildSubreaper, 1, 0); errno != 0 {
		return errno
	}
	return nil
}

// sweep kills the tree from the top: each death hands the guard the next layer.
func (t *tree) sweep() {
	for t.reap() && killAll(children()) {
		_, _ = t.wait(0)
	}
}

// children reads every process's parent, since not every kernel is built with
// the lists in /proc/self/task.
func children() []int {
	var pids []int
	self := strconv.Itoa(os.Getpid())
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// The line is "pid (name) state parent ...", and a name may hold anything.
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(fields) > 1 && string(fields[1]) == self {
			pids = append(pids, pid)
		}
	}
	return pids
}
