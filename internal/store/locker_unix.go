//go:build unix

package store

import (
	"context"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Locker reports whether some process keeps writers out of the SQLite database at
// path for all of patience. Its id is not positive if the system will not say.
// This process must not have the database open, as it would lose its locks.
func Locker(ctx context.Context, path string, patience time.Duration) (pid int, locked bool) {
	// SQLite's file formats name the bytes that it locks.
	const walWriter, pending, span = 120, 1 << 30, 512
	for end := time.Now().Add(patience); ctx.Err() == nil; time.Sleep(time.Millisecond) {
		if pid, locked = writeLock(path+"-shm", walWriter, 1); !locked {
			pid, locked = writeLock(path, pending, span)
		}
		if !locked || time.Now().After(end) {
			return pid, locked
		}
	}
	return 0, false
}

func writeLock(path string, start, length int64) (pid int, held bool) {
	file, err := os.Open(path)
	if err != nil {
		return 0, false
	}
	defer file.Close()
	lock := unix.Flock_t{Type: unix.F_RDLCK, Start: start, Len: length}
	if err := unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock); err != nil {
		return 0, false
	}
	return int(lock.Pid), lock.Type != unix.F_UNLCK
}
