package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/textfile"
)

var instructionFiles = []string{"AGENTS.md", "CLAUDE.md", "GEMINI.md"}

// Instructions returns the instruction files in the folders from the project's
// root down to dir, and the files that they import, each under its name. It
// leaves out any text that it has already given, or that a harness sees because
// it loads the files named in native. It reads nothing outside the project.
func Instructions(dir string, native []string) (string, error) {
	dir = resolve(dir)
	c := collector{root: Root(dir), visited: map[string]bool{}, texts: map[string]bool{}}
	var folders []string
	for folder := dir; len(folder) > len(c.root); folder = filepath.Dir(folder) {
		folders = append(folders, folder)
	}
	folders = append(folders, c.root)
	slices.Reverse(folders)

	for _, folder := range folders {
		for _, name := range native {
			// The harness reads this file, and will say if it cannot. Imports
			// are no part of the AGENTS.md format, so those are left to us.
			_ = c.add(filepath.Join(folder, name), !strings.HasPrefix(name, "AGENTS."))
		}
	}
	c.sections, c.visited = nil, map[string]bool{}
	for _, folder := range folders {
		for _, name := range instructionsIn(folder) {
			if err := c.add(filepath.Join(folder, name), true); err != nil {
				return "", err
			}
		}
	}
	text := strings.Join(c.sections, "\n\n")
	if len(text) > textfile.MaxSize {
		return "", fmt.Errorf("the instruction files of %s add up to over the limit of 1 MiB: shorten them", dir)
	}
	return strings.ToValidUTF8(text, "\uFFFD"), nil
}

// instructionsIn returns the names of a folder's instruction files, whatever
// their letter case.
func instructionsIn(folder string) []string {
	entries, _ := os.ReadDir(folder) // one that cannot be listed has none to offer
	var names []string
	for _, want := range instructionFiles {
		for _, entry := range entries {
			if strings.EqualFold(entry.Name(), want) {
				names = append(names, entry.Name())
			}
		}
	}
	return names
}

type collector struct {
	root     string
	sections []string
	visited  map[string]bool // real paths, against import cycles
	texts    map[string]bool
}

// add collects a file, if it is in the project.
func (c *collector) add(path string, withImports bool) error {
	target := resolve(path)
	if !fspath.Within(c.root, target) || c.visited[target] {
		return nil
	}
	c.visited[target] = true
	if info, err := os.Lstat(target); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	text, err := textfile.Read(target)
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w: make the instruction file readable, or remove it", err)
	} else if err != nil {
		return err
	}
	text, imports := splitImports(text, filepath.Dir(path))
	if text != "" && !c.texts[text] {
		c.texts[text] = true
		name, _ := filepath.Rel(c.root, path)
		c.sections = append(c.sections, "# "+filepath.ToSlash(name)+"\n\n"+text)
	}
	if !withImports {
		return nil
	}
	for _, imported := range imports {
		if err := c.add(imported, true); err != nil {
			return err
		}
	}
	return nil
}
