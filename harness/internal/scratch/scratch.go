// Package scratch gives a launch a private folder for the files that it reads.
package scratch

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/reins/reins/driver"
)

// lockGap is far longer than it takes to lock a folder that was just made.
const lockGap = time.Minute

// Make returns a private folder that lasts as long as cfg's Scope.
func Make(cfg driver.Config) (string, error) {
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
	entries, _ := os.ReadDir(parent) // the next launch tries again
	for _, entry := range entries {
		dir := filepath.Join(parent, entry.Name())
		if info, err := os.Stat(dir); err != nil || time.Since(info.ModTime()) < lockGap {
			continue
		}
		lock := lockOf(dir)
		if free, _ := lock.TryLock(); free {
			_ = errors.Join(lock.Unlock(), os.RemoveAll(dir))
		}
	}
}

func lockOf(dir string) *flock.Flock { return flock.New(filepath.Join(dir, "lock")) }

// WriteJSON writes a file that only the user can read.
func WriteJSON(path string, value any) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o600)
}
