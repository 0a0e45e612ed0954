package spec

import (
	"cmp"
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

// ErrNotFound means that no flow has a name.
var ErrNotFound = errors.New("there is no flow")

// A Source is the text of a flow file.
type Source struct {
	Name string `json:"name"`
	Path string `json:"path"`
	// Project is set unless the file is in the user's own directory of flows.
	Project bool `json:"project,omitzero"`
	// Hides is the user's own file of that name, if the project's takes its place.
	Hides string `json:"hides,omitzero"`
	Text  string `json:"text"`
}

// A Library is where flows are found, and what they may name.
type Library struct {
	// Project and Home are directories of flow files. The project's win.
	Project, Home string
	// Expert, Team and Harness return why a name cannot be used. Nil accepts any.
	Expert, Team, Harness func(name string) error
}

// At returns the library of the checkout at top, which is project or a copy of it.
func At(top, project, configDir string) Library {
	flows := filepath.Join(top, ".reins", "flows")
	if _, err := os.Stat(flows); err != nil { // git may ignore .reins, and so leave it out of a worktree
		flows = filepath.Join(project, ".reins", "flows")
	}
	return Library{Project: flows, Home: filepath.Join(configDir, "flows")}
}

// An Entry is a flow of a library. Err is why it cannot be loaded, if Flow is nil.
type Entry struct {
	Source
	Flow *Flow
	Err  error
}

// IsPath reports whether a word of the command line is a file's path rather than a flow's name.
func IsPath(word string) bool { return strings.ContainsAny(word, `/\`) || isYAML(word) }

func isYAML(path string) bool {
	return slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(path)))
}

func nameOf(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// files returns the paths that claim each name, in lower case: some file systems ignore it.
func (l Library) files() (map[string][]string, error) {
	files := map[string][]string{}
	for _, dir := range []string{l.Home, l.Project} {
		entries, err := os.ReadDir(dir)
		if dir == "" || errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		here := map[string][]string{}
		for _, entry := range entries {
			if isYAML(entry.Name()) && !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
				name := strings.ToLower(nameOf(entry.Name()))
				here[name] = append(here[name], filepath.Join(dir, entry.Name()))
				files[name] = here[name]
			}
		}
	}
	return files, nil
}

// List returns the flows by name.
func (l Library) List() ([]Entry, error) {
	files, err := l.files()
	var entries []Entry
	for _, name := range sortedKeys(files) {
		entry := Entry{Source: l.sourceAt(files[name][0])}
		if entry.Flow, entry.Err = l.Load(name); entry.Err == nil {
			entry.Source = entry.Flow.Source
		}
		entries = append(entries, entry)
	}
	return entries, err
}

// Load returns the flow of that name, with all that it calls. If its files are at
// fault, the error is [Problems].
func (l Library) Load(name string) (*Flow, error) {
	source, err := l.find(name)
	if err != nil {
		return nil, err
	}
	return (&loader{Library: l, source: l.find}).root(source)
}

// LoadFile is [Library.Load] for a file anywhere.
func (l Library) LoadFile(path string) (*Flow, error) {
	source, err := l.read(path)
	if err != nil {
		return nil, err
	}
	return (&loader{Library: l, source: l.find}).root(source)
}

func (l Library) find(name string) (Source, error) {
	files, err := l.files()
	if err != nil {
		return Source{}, err
	}
	switch paths := files[strings.ToLower(name)]; {
	case len(files) == 0:
		return Source{}, fmt.Errorf("%w %.60q: add it to .reins/flows, or write examples with `reins init`", ErrNotFound, name)
	case len(paths) == 0:
		return Source{}, fmt.Errorf("%w %.60q%s", ErrNotFound, name, suggest(name, sortedKeys(files)))
	case len(paths) > 1:
		return Source{}, Problems{{paths[0], 1, fmt.Sprintf("%s is the flow %s too: rename one", filepath.Base(paths[1]), name)}}
	default:
		if info, err := os.Stat(paths[0]); err == nil && !info.Mode().IsRegular() { // reading a link to a terminal would never end
			return Source{}, Problems{{paths[0], 1, "it is not a regular file: replace it with one"}}
		}
		source, err := l.read(paths[0])
		source.Hides = l.hiddenBy(source)
		return source, err
	}
}

func (l Library) hiddenBy(source Source) string {
	own, _ := Library{Home: l.Home}.files() // they were read a moment ago
	if paths := own[strings.ToLower(source.Name)]; len(paths) > 0 && !fspath.Same(paths[0], source.Path) {
		return paths[0]
	}
	return ""
}

func (l Library) sourceAt(path string) Source {
	dir, _ := filepath.Abs(filepath.Dir(path))
	return Source{Name: nameOf(path), Path: path, Project: dir != filepath.Clean(l.Home)}
}

func (l Library) read(path string) (source Source, err error) {
	source = l.sourceAt(path)
	source.Text, err = textfile.Read(path)
	switch unread, ok := errors.AsType[*fs.PathError](err); {
	case errors.Is(err, fs.ErrNotExist):
		err = fmt.Errorf("%w at %s", ErrNotFound, path)
	case errors.Is(err, textfile.ErrTooLarge):
		err = Problems{{path, 1, fmt.Sprintf("the file is %v: move some steps to a flow of their own", textfile.ErrTooLarge)}}
	case ok:
		err = Problems{{path, 1, fmt.Sprintf("the file cannot be read: %v", unread.Err)}}
	}
	return source, err
}

// Pinned is the text of a flow, followed by that of every flow it calls.
type Pinned []Source

// Pin returns f in a form that can be stored.
func (f *Flow) Pin() Pinned {
	pinned := Pinned{f.Source}
	for _, s := range f.All() {
		if s.Flow != nil && !slices.Contains(pinned[1:], s.Flow.Source) {
			pinned = append(pinned, s.Flow.Source)
		}
	}
	return pinned
}

// Load returns the flow again, and reads no file.
func (p Pinned) Load() (*Flow, error) {
	if len(p) == 0 {
		return nil, fmt.Errorf("%w in the stored definition", ErrNotFound)
	}
	return (&loader{pinned: true, source: func(name string) (Source, error) {
		if i := slices.IndexFunc(p[1:], func(s Source) bool { return strings.EqualFold(s.Name, name) }); i >= 0 {
			return p[1+i], nil
		}
		return Source{}, fmt.Errorf("%w %q in the stored definition", ErrNotFound, name)
	}}).root(p[0])
}

// A loader reads a flow and those it calls, each once.
type loader struct {
	Library
	source   func(name string) (Source, error)
	loaded   map[string]*Flow
	trail    []Source
	problems Problems
	// pinned is set for text that was checked when its flow began. A later release
	// may know more interpreters, and must not strand that flow.
	pinned bool
}

func (l *loader) root(source Source) (*Flow, error) {
	l.loaded = map[string]*Flow{}
	f := l.load(source)
	if len(l.problems) == 0 {
		return f, nil
	}
	slices.SortStableFunc(l.problems, func(a, b Problem) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line)) })
	seen := map[Problem]bool{} // an alias repeats the faults of its anchor
	return nil, slices.DeleteFunc(l.problems, func(p Problem) bool {
		defer func() { seen[p] = true }()
		return seen[p]
	})
}

func (l *loader) load(source Source) *Flow {
	r := reader{report: report{path: source.Path}, project: source.Project, loader: l, steps: map[string]*Step{}, nodes: map[*Step]*node{}}
	l.trail = append(l.trail, source)
	f := r.flow(source)
	l.trail, l.problems = l.trail[:len(l.trail)-1], append(l.problems, r.problems...)
	return f
}

// call returns a flow that a step names. It is nil with no error if its own file has been blamed.
func (l *loader) call(name string) (*Flow, error) {
	key := strings.ToLower(name)
	if f, ok := l.loaded[key]; ok {
		return f, nil
	}
	source, err := l.source(name)
	if problems, ok := errors.AsType[Problems](err); ok {
		l.problems = append(l.problems, problems...)
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(l.trail, func(s Source) bool { return s.Name == source.Name && s.Text == source.Text }); i >= 0 {
		var cycle []string
		for _, caller := range l.trail[i:] {
			cycle = append(cycle, caller.Name)
		}
		return nil, fmt.Errorf("flows call each other in a cycle, %s -> %s: repeat steps with loop instead", strings.Join(cycle, " -> "), source.Name)
	}
	l.loaded[key] = l.load(source)
	return l.loaded[key], nil
}
