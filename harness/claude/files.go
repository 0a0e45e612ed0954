package claude

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/reins/reins/internal/fspath"
)

// maxFile bounds what is read of a file that a project or a model chose.
const maxFile = 1 << 20

// walk visits the files under path. It follows symlinks, as Claude Code does.
func walk(path string, seen map[string]bool, visit func(path string)) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
	case !info.IsDir():
		visit(path)
	case !seen[fspath.Real(path)]:
		seen[fspath.Real(path)] = true
		entries, _ := os.ReadDir(path) // what we cannot list, neither can it
		for _, entry := range entries {
			walk(filepath.Join(path, entry.Name()), seen, visit)
		}
	}
}

// readFile reads a regular file of at most maxFile bytes.
func readFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFile {
		return nil, errors.ErrUnsupported
	}
	return os.ReadFile(path)
}

// expandHome reads a path as Claude Code's tools do.
func expandHome(path, home string) string {
	path = trimSpace(path)
	if path == "~" || strings.HasPrefix(path, "~/") {
		return home + path[1:]
	}
	return path
}

// trimSpace trims as JavaScript does, a byte order mark included.
func trimSpace(s string) string {
	return strings.TrimFunc(s, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
}
