package testbed

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/reins/reins/internal/proc/guard"
)

const (
	// initFlag starts the first process of the namespaces. It is followed by an
	// initPlan and the command of the tests.
	initFlag = "-testbed.init"
	// refusalFD is where that process says why it cannot isolate.
	refusalFD = 3
	// diskOptions make a disk that is quick to fill.
	diskOptions = "size=24m,nr_inodes=600,mode=1777"
)

type initPlan struct {
	Mounts map[string]string
	Disk   string
	User   *syscall.Credential
}

// run runs cmd in new network, mount and process namespaces, which end with it.
// If it returns a [refusal], cmd has not run.
func (j jail) run(root string, cmd *exec.Cmd) error {
	plan := initPlan{Mounts: j.Mounts, Disk: j.Disk}
	if j.User != "" {
		var err error
		if plan.User, err = handOver(root, j.User); err != nil {
			return fmt.Errorf("REINS_TEST_USER=%s: %w", j.User, err)
		}
	}
	encoded, _ := json.Marshal(plan) // it holds only strings and numbers
	refusals, refuser, err := os.Pipe()
	if err != nil {
		return err
	}
	defer refusals.Close()

	cmd.Args = append([]string{cmd.Path, initFlag, string(encoded)}, cmd.Args...)
	cmd.ExtraFiles = []*os.File{refuser}
	cmd.SysProcAttr = namespaces()
	runtime.LockOSThread() // Pdeathsig follows the thread
	defer runtime.UnlockOSThread()
	err = cmd.Start()
	_ = refuser.Close()
	if _, denied := errors.AsType[syscall.Errno](err); denied {
		return refusal(fmt.Sprintf("this user may not create namespaces (%v)", err))
	} else if err != nil {
		return err
	}
	reason, _ := io.ReadAll(refusals)
	if err := cmd.Wait(); len(reason) == 0 {
		return err
	}
	return refusal(reason)
}

func namespaces() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID,
		Pdeathsig:  syscall.SIGKILL,
	}
	// A user keeps their own id: harnesses behave differently for root.
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		attr.Cloneflags |= syscall.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN}
	}
	return attr
}

// handOver gives root and all in it to a user.
func handOver(root, name string) (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, errors.New("only root can run the tests as another user")
	}
	account, err := user.Lookup(name)
	if err != nil {
		return nil, err
	}
	uid, errUID := strconv.Atoi(account.Uid)
	gid, errGID := strconv.Atoi(account.Gid)
	if err := cmp.Or(errUID, errGID); err != nil {
		return nil, err
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)},
		filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			return cmp.Or(err, os.Lchown(path, uid, gid))
		})
}

// serveInit does not return in the first process of the namespaces.
func serveInit() {
	if len(os.Args) < 4 || os.Args[1] != initFlag || os.Getpid() != 1 {
		return
	}
	runtime.LockOSThread() // capabilities belong to a thread
	var plan initPlan
	if err := json.Unmarshal([]byte(os.Args[2]), &plan); err != nil {
		exit(0, err)
	}
	refuser := os.NewFile(refusalFD, "refusals")
	if err := plan.arrange(); err != nil {
		fmt.Fprint(refuser, err)
		exit(1, nil)
	}
	_ = refuser.Close()
	exit(plan.supervise(os.Args[3:]))
}

func (p initPlan) arrange() error {
	// This comes first, so that no mount shows outside.
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("make mounts private: %w", err)
	}
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return fmt.Errorf("mount /proc: %w", err)
	}
	for target, source := range p.Mounts {
		if err := unix.Mount(source, target, "", unix.MS_BIND, ""); err != nil {
			return fmt.Errorf("mount %s on %s: %w", source, target, err)
		}
	}
	if p.Disk != "" {
		if err := unix.Mount("tmpfs", p.Disk, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, diskOptions); err != nil {
			return fmt.Errorf("mount a tmpfs: %w", err)
		}
	}
	if err := raiseLoopback(); err != nil {
		return fmt.Errorf("bring loopback up: %w", err)
	}
	// A socket that the caller left open would be a way out.
	if err := unix.CloseRange(refusalFD, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC); err != nil {
		return fmt.Errorf("close inherited files: %w", err)
	}
	if os.Geteuid() == 0 {
		return nil
	}
	// An ordinary user has no capabilities, and bubblewrap refuses one who does.
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

// supervise runs the tests, and reaps orphans until they end.
func (p initPlan) supervise(argv []string) (int, error) {
	tests, err := syscall.ForkExec(argv[0], argv, &syscall.ProcAttr{
		Env:   os.Environ(),
		Files: []uintptr{0, 1, 2},
		Sys:   &syscall.SysProcAttr{Credential: p.User},
	})
	for err == nil || errors.Is(err, syscall.EINTR) {
		var pid int
		var status syscall.WaitStatus
		if pid, err = syscall.Wait4(-1, &status, 0, nil); pid == tests {
			return guard.Status(status), nil
		}
	}
	return 0, fmt.Errorf("run %s: %w", argv[0], err)
}
