package acp

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/fspath"
)

// realPath follows the links in as much of a path as exists.
func realPath(dir, path string) string {
	path = fspath.From(dir, path)
	for range 255 { // links to what is missing may form a loop
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return resolved
		}
		if parent := filepath.Dir(path); parent != path {
			path = filepath.Join(realPath(dir, parent), filepath.Base(path))
		}
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		target = fspath.From(filepath.Dir(path), target)
		path = target
	}
	return path
}

// readsWithin reports whether a reads nothing outside dir. An agent may take ".."
// before or after it follows a link, so both readings must stay inside.
func readsWithin(dir string, a driver.Action) bool {
	if dir == "" || a.Kind != event.Read || len(a.Paths) == 0 {
		return false
	}
	dir = realPath("", dir)
	return !slices.ContainsFunc(a.Paths, func(path string) bool {
		return !filepath.IsAbs(path) || !fspath.Within(dir, realPath("", path)) || !fspath.Within(dir, realPath("", filepath.Clean(path)))
	})
}
