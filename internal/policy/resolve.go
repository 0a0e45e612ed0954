package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/fspath"
)

// maxLinks is more symlinks than any system follows in one path.
const maxLinks = 255

// Resolve returns a with Dir and Paths made absolute, through symlinks, for a
// person to see what is really touched.
func (p Policy) Resolve(a driver.Action) driver.Action {
	a.Dir = realPath(absolute(p.Dir, a.Dir))
	var paths []string
	for _, path := range a.Paths {
		paths = append(paths, targets(a.Dir, path)...)
	}
	a.Paths = paths
	return a
}

// targets returns the files that a path may lead to. There are two when ".."
// follows a symlink, as some harnesses tidy a path before they open it.
func targets(dir, path string) []string {
	path = absolute(dir, path)
	return slices.Compact([]string{realPath(path), realPath(filepath.Clean(path))})
}

// absolute starts path from dir or, after ~, from the home folder. It leaves
// ".." in place.
func absolute(dir, path string) string {
	if fspath.InHome(path) {
		if home, err := os.UserHomeDir(); err == nil {
			return home + path[1:]
		}
	}
	switch {
	case filepath.IsAbs(path), filepath.VolumeName(path) != "":
		return path
	case path != "" && os.IsPathSeparator(path[0]):
		return filepath.VolumeName(dir) + path
	}
	return dir + string(filepath.Separator) + path
}

// realPath follows the symlinks in an absolute path. Unlike
// [filepath.EvalSymlinks], it also answers for a file that a write would create.
func realPath(path string) string {
	done, todo := splitPath(path)
	for links := 0; len(todo) > 0; {
		next := filepath.Join(done, todo[0])
		todo = todo[1:]
		target, err := os.Readlink(next)
		if err != nil || links == maxLinks {
			done = next
			continue
		}
		links++
		if !filepath.IsAbs(target) {
			target = absolute(done, "."+string(filepath.Separator)+target)
		}
		root, names := splitPath(target)
		done, todo = root, append(names, todo...)
	}
	return done
}

func splitPath(path string) (root string, names []string) {
	volume := filepath.VolumeName(path)
	return volume + string(filepath.Separator), strings.Split(filepath.ToSlash(path[len(volume):]), "/")
}

// below returns the slashed path from dir down to path, which is "." for dir.
func below(dir, path string) (rel string, ok bool) {
	rel, err := filepath.Rel(dir, path)
	return filepath.ToSlash(rel), err == nil && rel != ".." && !strings.HasPrefix(rel, ".."+string(filepath.Separator))
}

// roots returns the folders of the workspace.
func (p Policy) roots() []string { return append([]string{p.Dir}, p.Dirs...) }

// readable reports whether a real path may be read without asking.
func (p Policy) readable(path string) bool {
	return slices.ContainsFunc(append(p.roots(), p.ReadDirs...), func(dir string) bool {
		_, ok := below(realPath(absolute(p.Dir, dir)), path)
		return ok
	})
}
