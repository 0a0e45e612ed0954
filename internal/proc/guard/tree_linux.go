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
	for t.reap() && killAll(related(parentField, os.Getpid())) {
		_, _ = t.wait(0)
	}
}

// terminate asks the program's group to end. A wrapper is spared, since its
// death would cut the program's grace short.
func (t *tree) terminate() {
	if !t.wrapped {
		_ = syscall.Kill(-t.root, syscall.SIGTERM)
		return
	}
	for _, pid := range related(groupField, t.root) {
		if pid != t.root {
			_ = syscall.Kill(pid, syscall.SIGTERM)
		}
	}
}

// The fields of /proc/PID/stat after the name.
const (
	parentField = 1
	groupField  = 2
)

// related returns the processes that have id in a field. It reads them all,
// since not every kernel is built with the lists in /proc/self/task.
func related(field, id int) []int {
	var pids []int
	want := strconv.Itoa(id)
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// The line is "pid (name) state parent group ...", and a name may hold anything.
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(fields) > field && string(fields[field]) == want {
			pids = append(pids, pid)
		}
	}
	return pids
}
