// Package shadow gives an agent settings of ours without touching its user's: it
// makes a private folder that stands in for the agent's home.
package shadow

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/scratch"
)

// A Home holds files of ours, and links to the rest of a real one.
type Home struct {
	Real string
	// Files are written by their slash-separated paths.
	Files map[string][]byte
	// State names the folders that must outlive this home. They are made if missing.
	State []string
	// Logins names the files that the agent replaces when it renews a token. Such
	// a file goes back to the real home, where the old one would no longer work.
	Logins []string
	// Shows reports whether another entry of the real home is linked.
	Shows func(name string) bool
}

// Make returns the path of h, which lasts as long as cfg's Scope.
func (h Home) Make(cfg driver.Config) (string, error) {
	parent, err := scratch.Make(cfg)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(parent, "home")
	cfg.Scope.Defer(func(context.Context) error { return h.returnLogins(dir) })
	return dir, h.Fill(dir)
}

// Fill makes h in dir, and leaves alone what is there. It returns no logins.
func (h Home) Fill(dir string) error {
	for name, content := range h.Files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
			return err
		}
	}
	for _, name := range h.State {
		if err := os.MkdirAll(filepath.Join(h.Real, name), 0o700); err != nil {
			return err
		}
		if err := h.link(dir, name); err != nil {
			return err
		}
	}
	entries, err := os.ReadDir(h.Real)
	for _, entry := range entries {
		// A lock is another process's, and a link to it would never go away.
		if name := entry.Name(); h.Shows(name) && filepath.Ext(name) != ".lock" {
			if err := h.link(dir, name); err != nil {
				return err
			}
		}
	}
	return err
}

func (h Home) returnLogins(dir string) (err error) {
	for _, name := range h.Logins {
		if info, missing := os.Lstat(filepath.Join(dir, name)); missing == nil && info.Mode().IsRegular() {
			content, readErr := os.ReadFile(filepath.Join(dir, name))
			if readErr != nil {
				return readErr
			}
			err = errors.Join(err, atomic.WriteFile(filepath.Join(h.Real, name), bytes.NewReader(content)))
		}
	}
	return err
}

// link leaves alone what dir has already.
func (h Home) link(dir, name string) error {
	err := os.Symlink(filepath.Join(h.Real, name), filepath.Join(dir, name))
	if err == nil || errors.Is(err, fs.ErrExist) {
		return nil
	}
	return &driver.Error{
		Code: event.CodeUnsupported, Err: fmt.Errorf("needs links to its user's files: %w", err),
		Fix: "Allow symbolic links in Reins's data folder; on Windows, turn on Developer Mode.",
	}
}
