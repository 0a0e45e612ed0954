// Package fspath has what [path/filepath] and [os] leave to their callers.
package fspath

import (
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// From starts a relative path from dir, and leaves an absolute one as it is.
func From(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// Below returns the way down from dir to path, and whether there is one. It
// follows no links.
func Below(dir, path string) (rel string, ok bool) {
	rel, err := filepath.Rel(dir, path)
	return rel, err == nil && filepath.IsLocal(rel)
}

// Within reports whether path is dir or lies [Below] it.
func Within(dir, path string) bool {
	_, ok := Below(dir, path)
	return ok
}

// Short leaves dir off a path that is [Within] it.
func Short(dir, path string) string {
	if rel, ok := Below(dir, path); ok {
		return rel
	}
	return path
}

// InHome reports whether path starts with a ~ that stands for the user's home.
func InHome(path string) bool {
	return path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/")
}

// Expand puts home in place of that ~. It leaves ".." in place, which means
// another folder after a link.
func Expand(home, path string) string {
	if InHome(path) {
		return home + path[1:]
	}
	return path
}

// URL returns the file URL of an absolute path.
func URL(path string) *url.URL {
	// A Windows path lacks the leading slash.
	return &url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
}

// Real follows the links in a path, if it exists.
func Real(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// Exists reports whether path leads to anything. A broken link does not.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Taken reports whether anything is at path, be it a broken link.
func Taken(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsFolder reports whether path leads to a folder.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Same reports whether a and b lead to one file or folder.
func Same(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// RemoveAll is [os.RemoveAll] for read-only folders too, which module caches have.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error { // the removal reports what is left
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
