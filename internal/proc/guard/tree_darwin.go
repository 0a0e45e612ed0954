package guard

import (
	"bytes"
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// sweeps bounds the chase after processes that fork while they are killed.
const sweeps = 50

// marker names this tree in the environment of its processes. Each guard has its
// own variable, so that a tree within a tree carries both.
var marker string

// Executable names the running binary.
func Executable() (string, error) { return os.Executable() }

// adopt marks the tree, as macOS has no subreaper. A process that leaves the
// group and also clears its environment escapes.
func adopt(*syscall.SysProcAttr) error {
	marker = "REINS_TREE_" + strconv.Itoa(os.Getpid()) + "_" + strconv.FormatInt(time.Now().UnixNano(), 36)
	return os.Setenv(marker, "1")
}

func (*tree) sweep() {
	for range sweeps {
		if !killAll(marked()) {
			return
		}
	}
}

func marked() []int {
	var pids []int
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	for i := range processes {
		pid := int(processes[i].Proc.P_pid)
		argsAndEnv, _ := unix.SysctlRaw("kern.procargs2", pid)
		if pid != os.Getpid() && bytes.Contains(argsAndEnv, []byte(marker+"=")) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// terminate asks the program's group to end. No wrapper stays on this system.
func (t *tree) terminate() { _ = syscall.Kill(-t.root, syscall.SIGTERM) }
