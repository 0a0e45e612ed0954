//go:build unix

package checkpoint

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner gives a file the owner and group of the one it replaces, if we may.
func keepOwner(file *os.File, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok {
		_ = file.Chown(int(stat.Uid), int(stat.Gid))
	}
}
