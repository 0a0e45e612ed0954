package calendar

import (
	"io"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

func lockFile(dataDir string) string { return filepath.Join(dataDir, "run", "clock.lock") }

// Keep makes it known that this process fires the schedules of a home, until it
// closes the result or dies. Several may.
func Keep(dataDir string) (io.Closer, error) {
	lock := flock.New(lockFile(dataDir))
	return lock, lock.RLock()
}

// Kept reports whether some process on this machine fires the schedules of a home.
func Kept(dataDir string) bool {
	lock := flock.New(lockFile(dataDir), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryLock()
	return !free && err == nil
}
