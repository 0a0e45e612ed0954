package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/reins/reins/internal/fspath"
)

// A layout is what a confined process may write, as real paths that exist.
type layout struct {
	temp     string
	writable []string
	// holes are the protected folders that lie in a writable one.
	holes []hole
}

type hole struct{ path, within string }

func lay(temp string, writable, protected []string) (l layout, err error) {
	if l.temp, err = filepath.EvalSymlinks(temp); err != nil {
		return l, err
	}
	for _, path := range writable {
		if !filepath.IsAbs(path) {
			return l, fmt.Errorf("the writable folder %q is not an absolute path", path)
		}
		real := realPath(path)
		for _, folder := range protected {
			if fspath.Within(realPath(folder), real) {
				return l, fmt.Errorf("it must write to %s, which is part of the workspace %s", path, folder)
			}
		}
		if _, err := os.Stat(real); errors.Is(err, fs.ErrNotExist) {
			if err := os.MkdirAll(real, 0o700); err != nil {
				return l, fmt.Errorf("its writable folder cannot be made: %w", err)
			}
		}
		// A confined process could have put a symlink there, to anywhere.
		if !slices.ContainsFunc(writable, func(outer string) bool { return fspath.Within(outer, path) && !fspath.Within(path, outer) }) {
			l.writable = append(l.writable, real)
		}
	}
	slices.Sort(l.writable)
	l.writable = slices.Compact(l.writable)
	for _, folder := range protected {
		real := realPath(folder)
		if i := slices.IndexFunc(l.writable, func(outer string) bool { return fspath.Within(outer, real) }); i >= 0 {
			l.holes = append(l.holes, hole{real, l.writable[i]})
		}
	}
	return l, nil
}

// way lists the folders between a hole and the writable one, from the top. To
// rename one of them would move the hole.
func (h hole) way() (folders []string) {
	for dir := filepath.Dir(h.path); dir != h.within; dir = filepath.Dir(dir) {
		folders = append(folders, dir)
	}
	slices.Reverse(folders)
	return folders
}

// realPath follows the symlinks in as much of an absolute path as exists.
func realPath(path string) string {
	path = filepath.Clean(path)
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}
