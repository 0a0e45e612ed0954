//go:build unix

package doctor

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// writable says why path could not be changed, without trying.
func writable(path string) error {
	mode := uint32(unix.R_OK | unix.W_OK)
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		mode |= unix.X_OK
	}
	return unix.Access(path, mode)
}

func owned(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Getuid()
}

// room returns how many bytes can still be written in dir.
func room(dir string) (uint64, error) {
	var disk unix.Statfs_t
	if err := unix.Statfs(dir, &disk); err != nil || disk.Files > 0 && disk.Ffree == 0 {
		return 0, err
	}
	if disk.Blocks == 0 { // some file systems keep no count
		return 0, unix.ENOTSUP
	}
	return disk.Bavail * uint64(disk.Bsize), nil
}
