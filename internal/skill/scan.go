package skill

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/reins/reins/internal/fspath"
)

// The bounds of the search under one root.
const (
	maxDepth   = 6
	maxFolders = 5000
)

// Scan returns the skills under roots, sorted by name, and what is wrong there.
// The first root that has a name wins it.
func (l *Library) Scan(roots []Root) ([]Skill, []Problem) {
	s := scan{library: l, winners: map[string]winner{}, reported: map[Problem]bool{}}
	for _, root := range roots {
		s.root(root)
	}
	slices.SortFunc(s.skills, byName)
	return s.skills, s.problems
}

func byName(a, b Skill) int { return strings.Compare(a.Name, b.Name) }

type scan struct {
	library  *Library
	skills   []Skill
	problems []Problem
	winners  map[string]winner
	reported map[Problem]bool

	// These belong to the current root.
	within  fence
	visited map[string]bool
}

type winner struct {
	path   string
	header header
}

func (s *scan) root(r Root) {
	info, err := os.Lstat(r.Dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return
	}
	s.within, s.visited = fence(r.Within), map[string]bool{}
	if r.Within != "" {
		s.within = fence(fspath.Real(r.Within))
	}
	dir, err := s.within.resolve(r.Dir)
	if err == nil {
		info, err = os.Stat(dir)
		err = explain(err)
	}
	if err == nil && !info.IsDir() {
		err = errors.New("it is not a folder: make it one, with a folder in it for each skill")
	}
	if err != nil {
		s.skip(r.Dir, err)
		return
	}

	s.visited[dir] = true
	entries, err := os.ReadDir(dir)
	if err != nil {
		s.skip(r.Dir, explain(err))
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if entry.Type().IsRegular() && !ignored(entry.Name()) {
			s.looseFile(path)
		} else if !s.entry(dir, entry, 1) && entry.IsDir() && !ignored(entry.Name()) {
			s.warn(path, fmt.Sprintf("it has no %s, down to %d levels: add one, if this is meant to be a skill", fileName, maxDepth))
		}
	}
	if len(s.visited) > maxFolders {
		s.skip(r.Dir, fmt.Errorf("the search stopped after %d folders: move out what is not a skill", maxFolders))
	}
}

// looseFile reports a skill that was saved without a folder.
func (s *scan) looseFile(path string) {
	if !strings.EqualFold(filepath.Ext(path), ".md") {
		return
	}
	if h, err := s.library.parse(s.within, path, parseHeader); err == nil && (h.name != "" || len(h.warnings) == 0) {
		s.skip(path, fmt.Errorf("a skill needs a folder of its own: move this file to NAME/%s", fileName))
	}
}

// entry searches an entry of parent, which has no links. It returns false if
// there was nothing to find or to report.
func (s *scan) entry(parent string, entry fs.DirEntry, depth int) bool {
	if ignored(entry.Name()) || depth > maxDepth {
		return false
	}
	dir := filepath.Join(parent, entry.Name())
	// A Windows junction is irregular.
	if entry.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
		if info, err := os.Stat(dir); err == nil && !info.IsDir() {
			return false
		}
		target, err := s.within.resolve(dir)
		if err != nil {
			s.skip(dir, err)
			return true
		}
		dir = target
	} else if !entry.IsDir() {
		return false
	}
	if s.visited[dir] || len(s.visited) > maxFolders {
		return true
	}
	s.visited[dir] = true
	return s.folder(dir, entry.Name(), depth)
}

// folder takes dir as a skill, or else as a category of skills.
func (s *scan) folder(dir, name string, depth int) (found bool) {
	// This runs before every turn, so the usual skill is found without a listing.
	h, err := s.library.parse(s.within, filepath.Join(dir, fileName), parseHeader)
	if err == nil {
		s.add(dir, name, fileName, h)
		return true
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		s.skip(dir, explain(err))
		return true
	}
	for _, entry := range entries {
		if file := entry.Name(); strings.EqualFold(file, fileName) {
			if h, err := s.library.parse(s.within, filepath.Join(dir, file), parseHeader); err != nil {
				s.skip(filepath.Join(dir, file), err)
			} else {
				s.add(dir, name, file, h)
			}
			return true
		}
	}
	for _, entry := range entries {
		found = s.entry(dir, entry, depth+1) || found
	}
	return found
}

func (s *scan) add(dir, folder, file string, h header) {
	path := filepath.Join(dir, file)
	name, warning, err := h.nameIn(folder)
	if err != nil {
		s.skip(path, err)
		return
	}
	if first, taken := s.winners[name]; taken {
		if first.header.sum != h.sum {
			s.warn(path, fmt.Sprintf("the different skill in %q has the name %q too, and is used instead: rename or remove one", filepath.Dir(first.path), name))
		}
		return
	}
	policyPath := filepath.Join(dir, "agents", "openai.yaml")
	policy, err := s.policy(policyPath)
	if err != nil {
		s.skip(policyPath, err) // it may be what keeps the skill from the model
		return
	}

	s.winners[name] = winner{path, h}
	s.skills = append(s.skills, Skill{
		Name: name, Description: h.description, Dir: dir, Hidden: h.hidden || policy.hidden,
		file: file, within: s.within,
	})
	if warning != "" {
		s.warn(path, warning)
	}
	for _, warning := range h.warnings {
		s.warn(path, warning)
	}
}

func (s *scan) policy(path string) (header, error) {
	h, err := s.library.parse(s.within, path, parsePolicy)
	if errors.Is(err, errMissing) || errors.Is(err, syscall.ENOTDIR) {
		return header{}, nil
	}
	return h, err
}

func (s *scan) warn(path, text string) { s.report(Problem{Path: path, Text: text}) }

func (s *scan) skip(path string, err error) {
	s.report(Problem{Path: path, Text: err.Error(), Skipped: true})
}

// report drops a repeat, which comes of two roots that link to one folder.
func (s *scan) report(p Problem) {
	if !s.reported[p] {
		s.reported[p] = true
		s.problems = append(s.problems, p)
	}
}
