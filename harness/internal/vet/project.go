package vet

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/textfile"
	"github.com/reins/reins/internal/workspace"
)

// Project refuses an untrusted project in which a file that matches one of the
// patterns could run a program. What cannot be read or understood could.
func Project(cfg driver.Config, patterns ...string) error {
	if cfg.Trusted {
		return nil
	}
	for _, path := range ProjectFiles(cfg, patterns...) {
		if !inert(path) {
			return &driver.Error{
				Code: event.CodeUnsupported,
				Err:  fmt.Errorf("could run programs that %s names, and this project is not trusted", path),
				Fix:  "Read that file, then run `reins trust` or pass --trust.",
			}
		}
	}
	return nil
}

// ProjectFiles returns the files that match one of the patterns, in the folders
// from the workspace up to its project's root. The home's are the user's own.
func ProjectFiles(cfg driver.Config, patterns ...string) (paths []string) {
	root, home := workspace.Root(cfg.Dir), fspath.Real(Home(cfg.Harness))
	for dir := fspath.Real(cfg.Dir); ; dir = filepath.Dir(dir) {
		for _, pattern := range patterns {
			names, _ := doublestar.Glob(&acyclic{os.DirFS(dir), dir, map[string]string{}}, pattern, doublestar.WithFilesOnly()) // only a bad pattern fails
			for _, name := range names {
				if dir != home {
					paths = append(paths, filepath.Join(dir, name))
				}
			}
		}
		if len(dir) <= len(root) {
			return paths
		}
	}
}

// An acyclic file system lists a folder under one name only, so that symlinks
// cannot make a search endless.
type acyclic struct {
	fs.FS
	root string
	// names has the first for each real path.
	names map[string]string
}

func (a *acyclic) Stat(name string) (fs.FileInfo, error) { return fs.Stat(a.FS, name) }

func (a *acyclic) ReadDir(name string) ([]fs.DirEntry, error) {
	target := fspath.Real(filepath.Join(a.root, name))
	if first, seen := a.names[target]; seen && first != name {
		return nil, nil
	}
	a.names[target] = name
	return fs.ReadDir(a.FS, name)
}

func inert(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	switch filepath.Ext(path) {
	case ".json":
		var settings map[string]any
		return ReadJSON(path, &settings) == nil && inertSettings(settings)
	case ".md":
		text, err := textfile.Read(path)
		return err == nil && inertFrontMatter(text)
	}
	return false
}

// inertSettings knows the keys that run nothing, since the others are many and growing.
func inertSettings(settings map[string]any) bool {
	for key, value := range settings {
		table, isTable := value.(map[string]any)
		if (!isTable || len(table) > 0) && !slices.Contains([]string{"$schema", "version", "permissions", "model", "language"}, key) {
			return false
		}
	}
	return true
}

// inertFrontMatter looks for the keys, and for the escapes that could spell them.
func inertFrontMatter(text string) bool {
	rest, found := strings.CutPrefix(strings.TrimSpace(text), "---")
	header, _, _ := strings.Cut(rest, "\n---")
	return !found || !slices.ContainsFunc([]string{"hooks", "mcpServers", `\x`, `\u`, `\U`, "\\\n"}, func(mark string) bool {
		return strings.Contains(header, mark)
	})
}

// UpFrom returns dir and each folder above it.
func UpFrom(dir string) []string {
	if parent := filepath.Dir(dir); parent != dir {
		return append([]string{dir}, UpFrom(parent)...)
	}
	return []string{dir}
}
