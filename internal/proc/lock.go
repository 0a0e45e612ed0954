package proc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const lockRetry = 5 * time.Millisecond

// AwaitGuards returns once every tree started with that [Spec.Lock] is gone,
// whichever process started it.
func AwaitGuards(ctx context.Context, lock string) error {
	l := flock.New(lock, flock.SetFlag(os.O_RDWR))
	free, err := l.TryLock()
	if !free && err == nil {
		_, err = l.TryLockContext(ctx, lockRetry)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("wait for the processes that hold %s: %w", lock, err)
	}
	return l.Unlock()
}

// holdLock takes the lock before the guard exists, which leaves no moment in which
// a tree runs without it. With no name it returns a nil file.
func holdLock(name string) (*os.File, error) {
	if name == "" {
		return nil, nil
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(name, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := lockShared(f); err != nil {
		closeAll(f)
		return nil, fmt.Errorf("lock %s: %w", name, err)
	}
	return f, nil
}
