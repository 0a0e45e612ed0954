// Package skill finds and reads Agent Skills: folders with a SKILL.md, whose
// front matter says what the instructions below it are for.
package skill

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/internal/frontmatter"
)

const (
	fileName = "SKILL.md"

	// Load lists this many files, and gives up after seeing maxWalked entries.
	maxListed = 50
	maxWalked = 2000
)

// A Skill is what [Library.Scan] found in one folder.
type Skill struct {
	// Name and Description are each one line without control characters. Dir has
	// no symbolic links.
	Name, Description, Dir string
	// Hidden is set if only a person may invoke the skill.
	Hidden bool

	file   string // SKILL.md, as the folder spells it
	within fence
}

// A Problem is a fault in a skill or in a folder of skills.
type Problem struct {
	// Text gives the cause and the fix. Path may hold any character.
	Path, Text string
	// Skipped is set if a skill is left out. Otherwise this is only a warning.
	Skipped bool
}

// Load returns the skill's instructions as they are now, then its folder and
// its other files.
func (s Skill) Load() (string, error) {
	path := filepath.Join(s.Dir, cmp.Or(s.file, fileName))
	text, err := s.within.read(path)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	doc, err := frontmatter.Parse(text)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	root, err := s.within.openRoot(s.Dir)
	if err != nil {
		return "", fmt.Errorf("%s: %w", s.Dir, err)
	}
	defer root.Close()

	var b strings.Builder
	fmt.Fprintf(&b, "%s\n\nThis skill's folder, where its relative paths start: %s\n", cmp.Or(doc.Body, s.Description), s.Dir)
	files, more := bundled(root)
	if len(files) > 0 {
		b.WriteString("Its other files:\n")
	}
	for _, name := range files {
		fmt.Fprintf(&b, "- %s\n", name)
	}
	if more {
		b.WriteString("(more are not listed)\n")
	}
	return b.String(), nil
}

// bundled lists a skill's other files level by level, so that one large folder
// does not crowd out those at the top.
func bundled(root *os.Root) (files []string, more bool) {
	walked := 0
	for queue := []string{"."}; len(queue) > 0; queue = queue[1:] {
		entries, _ := fs.ReadDir(root.FS(), queue[0]) // what cannot be read is not offered
		for _, entry := range entries {
			name := strings.TrimPrefix(queue[0]+"/"+entry.Name(), "./")
			if ignored(entry.Name()) || strings.EqualFold(name, fileName) || strings.ContainsFunc(name, unprintable) {
				continue
			}
			if walked++; walked > maxWalked || len(files) == maxListed {
				return files, true
			}
			if entry.IsDir() {
				queue = append(queue, name)
			} else if info, err := root.Stat(name); err == nil && info.Mode().IsRegular() {
				files = append(files, name)
			}
		}
	}
	return files, false
}

// ReadFile returns a text file in the skill's folder. It refuses hidden files,
// as people keep a skill's keys in its .env.
func (s Skill) ReadFile(name string) (string, error) {
	text, err := s.readFile(filepath.FromSlash(name))
	if err != nil {
		return "", fmt.Errorf("%q of skill %s: %w", name, s.Name, err)
	}
	return text, nil
}

func (s Skill) readFile(name string) (string, error) {
	dir, err := s.within.resolve(s.Dir)
	if err != nil {
		return "", err
	}
	if filepath.IsAbs(name) {
		name, _ = fence(s.Dir).local(name)
	}
	if !filepath.IsLocal(name) {
		return "", errLeaves
	}
	target, err := filepath.EvalSymlinks(filepath.Join(dir, name))
	if err != nil {
		return "", explain(err)
	}
	name, inside := fence(dir).local(target)
	if !inside {
		return "", errLeaves
	}
	if name != "." && slices.ContainsFunc(strings.Split(filepath.ToSlash(name), "/"), hidden) {
		return "", errHidden
	}
	root, err := s.within.openRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	return readText(root, name)
}

func hidden(name string) bool { return strings.HasPrefix(name, ".") }

// ignored reports whether a folder's entry is kept there by some program.
func ignored(name string) bool {
	return hidden(name) || name == "node_modules" || name == "__pycache__" || name == "__MACOSX"
}
