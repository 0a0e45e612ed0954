// Package workspace finds the project that a folder belongs to, its
// instruction files, and the files that a person is looking for.
package workspace

import (
	"os"
	"path/filepath"

	"github.com/reins/reins/internal/fspath"
)

// Root returns the project of the absolute path dir: the top of the git checkout
// that holds it, or else dir. Symlinks are resolved, so a project has one name.
func Root(dir string) string {
	dir = resolve(dir)
	for folder := dir; ; folder = filepath.Dir(folder) {
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil {
			return folder
		}
		if folder == filepath.Dir(folder) {
			return dir
		}
	}
}

// resolve follows symlinks, if path exists.
func resolve(path string) string { return filepath.Clean(fspath.Real(path)) }
