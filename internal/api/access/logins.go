package access

import (
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

const loginLife = 30 * 24 * time.Hour

// logins is a folder with a file for each browser, named by the hash of its
// cookie and holding that of its key. So a login outlasts the server, and an agent
// that reads the folder learns nothing.
type logins string

func (l logins) path(cookie digest) string {
	return filepath.Join(string(l), hex.EncodeToString(cookie[:]))
}

func (l logins) add(cookie, key digest) error {
	if err := os.MkdirAll(string(l), 0o700); err != nil {
		return err
	}
	l.sweep()
	return os.WriteFile(l.path(cookie), key[:], 0o600)
}

func (l logins) key(cookie digest) (key digest, ok bool) {
	if !live(l.path(cookie)) {
		return key, false
	}
	data, _ := os.ReadFile(l.path(cookie))
	return key, copy(key[:], data) == len(key)
}

func (l logins) remove(cookie digest) error {
	if err := os.Remove(l.path(cookie)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (l logins) sweep() {
	entries, _ := os.ReadDir(string(l))
	for _, e := range entries {
		if path := filepath.Join(string(l), e.Name()); !live(path) {
			_ = os.Remove(path) // it lets nobody in
		}
	}
}

func live(path string) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()) < loginLife
}
