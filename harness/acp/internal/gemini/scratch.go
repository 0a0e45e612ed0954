package gemini

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/reins/reins/driver"
)

// lockGap is far longer than it takes to lock a folder that was just made.
const lockGap = time.Minute

// makeScratch returns a private folder that lasts as long as cfg's Scope.
func makeScratch(cfg driver.Config) (string, error) {
	parent := filepath.Join(cfg.Harness.DataDir, "launches")
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	sweep(parent)
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return "", err
	}
	lock := lockOf(dir)
	cfg.Scope.Defer(func(context.Context) error { return errors.Join(lock.Unlock(), os.RemoveAll(dir)) })
	return dir, lock.Lock()
}

// sweep removes the folders of processes that were killed, as they may hold a
// copy of the user's settings.
func sweep(parent string) {
	for _, dir := range filesIn(parent, "") {
		if info, err := os.Stat(dir); err != nil || time.Since(info.ModTime()) < lockGap {
			continue
		}
		lock := lockOf(dir)
		if free, _ := lock.TryLock(); free {
			_ = errors.Join(lock.Unlock(), os.RemoveAll(dir)) // the next launch tries again
		}
	}
}

func lockOf(dir string) *flock.Flock { return flock.New(filepath.Join(dir, "lock")) }
