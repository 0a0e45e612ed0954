package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The running binary is its own Landlock wrapper. It is started as
//
//	/proc/self/exe -reins.landlock WRITABLE... -- PROGRAM ARG...
//
// and diverted by init, so an embedder calls nothing. It makes the system calls
// itself: one thread is enough before an exec, and go-landlock would bring C
// code, for reaching the others, into every embedder that builds with cgo.
const (
	self         = "/proc/self/exe"
	landlockFlag = "-reins.landlock"
)

const (
	// oldestABI is the first that can deny truncation.
	oldestABI = 3

	fileWrites = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	treeWrites = fileWrites | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO
	// allWrites adds the making of devices, through which root could reach the disk.
	allWrites = treeWrites | unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
)

func landlock() (Backstop, error) {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	switch {
	case errno != 0:
		return Backstop{}, fmt.Errorf("the kernel refuses Landlock: %w", errno)
	case abi < oldestABI:
		return Backstop{}, fmt.Errorf("the kernel's Landlock is version %d, which lets files be truncated", abi)
	}
	return Backstop{
		Name:   "Landlock",
		Caveat: "A file's mode, owner, times and attributes can still change; bubblewrap would stop that.",
		wrap:   wrapInLandlock,
	}, nil
}

func wrapInLandlock(l layout) ([]string, error) {
	if len(l.holes) > 0 {
		return nil, fmt.Errorf("it must write to %s, and Landlock cannot protect %s inside that: install bubblewrap",
			l.holes[0].within, l.holes[0].path)
	}
	return slices.Concat([]string{self, landlockFlag, l.temp}, l.writable, []string{"--"}), nil
}

func init() {
	end := slices.Index(os.Args, "--")
	if end < 2 || end == len(os.Args)-1 || os.Args[0] != self || os.Args[1] != landlockFlag {
		return
	}
	runtime.LockOSThread() // the restriction belongs to the thread, and exec keeps only that one
	err := restrict(os.Args[2:end])
	if program := os.Args[end+1:]; err == nil {
		err = fmt.Errorf("run %s: %w", program[0], syscall.Exec(program[0], program, os.Environ()))
	}
	fmt.Fprintln(os.Stderr, "reins: Landlock:", err)
	syscall.Exit(126)
}

// restrict denies this thread every write but those to harmless devices and
// below the given paths.
func restrict(writable []string) error {
	handled := unix.LandlockRulesetAttr{Handled_access_fs: allWrites}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	if errno != 0 {
		return errno
	}
	for _, device := range []string{"null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts"} {
		if err := allow(ruleset, "/dev/"+device); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for _, path := range writable {
		if err := allow(ruleset, path); err != nil {
			return err
		}
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func allow(ruleset uintptr, path string) error {
	f, err := os.OpenFile(path, unix.O_PATH, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	rule := unix.LandlockPathBeneathAttr{Allowed_access: fileWrites, Parent_fd: int32(f.Fd())}
	if info, err := f.Stat(); err == nil && info.IsDir() {
		rule.Allowed_access = treeWrites
	}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return fmt.Errorf("%s: %w", path, errno)
	}
	return nil
}
