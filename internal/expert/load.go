package expert

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"
)

// maxName is that of a subagent, in characters.
const maxName = 48

// A Root is a folder that may hold experts/ and teams/.
type Root struct {
	Dir string
	// Project is the top of the project that it is part of. It is empty for the user's own.
	Project string
}

// Roots returns where to look, by precedence: from the workspace up to the top of
// its checkout, then in the project if that is a copy of it, then in the user's home.
func Roots(workspace, top, project, home string) (roots []Root) {
	add := func(dir, project string) {
		if dir = filepath.Join(dir, ".reins"); dir != home {
			roots = append(roots, Root{dir, project})
		}
	}
	for dir := workspace; len(dir) > len(top); dir = filepath.Dir(dir) {
		add(dir, top)
	}
	if add(top, top); project != top { // git may ignore .reins, and so leave it out of a worktree
		add(project, project)
	}
	return append(roots, Root{Dir: home})
}

// Load reads all that the roots define. A file hides those of its name in later
// roots even if it is broken, so that nobody gets another expert than they meant.
func Load(roots []Root, known Known) (set Set) {
	experts, strays := list(roots, KindExpert)
	for _, f := range experts {
		if f.broken() {
			continue
		}
		if e := f.expert(known); !f.broken() {
			set.Experts = append(set.Experts, e)
		}
	}
	teams, moreStrays := list(roots, KindTeam)
	l := linker{Set: set, experts: experts, drafts: map[string]*draft{}, done: map[*draft]bool{}}
	for _, f := range teams {
		if l.drafts[f.name] = (&draft{file: f}); !f.broken() {
			l.drafts[f.name] = f.team()
		}
	}
	for _, f := range teams {
		if l.link(l.drafts[f.name], nil); !f.broken() {
			set.Teams = append(set.Teams, l.drafts[f.name].team)
		}
	}
	for _, f := range slices.Concat(experts, strays, teams, moreStrays) {
		slices.SortStableFunc(f.problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
		set.Problems = append(set.Problems, f.problems...)
	}
	return set
}

// list returns the files of one kind by name, and those that only look as if meant to be.
func list(roots []Root, kind string) (files, strays []*file) {
	byName := map[string]*file{}
	for _, root := range roots {
		dir := filepath.Join(root.Dir, kind+"s")
		entries, err := os.ReadDir(dir)
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			f := &file{kind: kind, path: dir}
			f.fail(0, "%v: make the folder readable", pathErr.Err)
			strays = append(strays, f)
		}
		for _, entry := range entries {
			base := entry.Name()
			stem := strings.TrimSuffix(base, filepath.Ext(base))
			f := &file{kind: kind, name: Name(stem), path: filepath.Join(dir, base), within: root.Project}
			switch first := byName[f.name]; {
			case strings.IndexAny(base, ".#~") == 0 || f.name == "readme":
			case !isMarkdown(base):
				if slices.Contains([]string{"", ".txt", ".yaml", ".yml", ".toml", ".json"}, strings.ToLower(filepath.Ext(base))) {
					f.name = strings.TrimSuffix(f.name, "-md")
					f.fail(0, "it is not read: write each %s as Markdown with front matter, in %ss/NAME.md", kind, kind)
					strays = append(strays, f)
				}
			case first == nil:
				if byName[f.name] = f; !usable(f.name) {
					f.fail(0, "its name must have 1 to %d letters or digits, and not be %q: rename the file", maxName, None)
				}
			case filepath.Dir(first.path) == dir:
				first.fail(0, "%s has the same name: rename or remove one", base)
			case root.Project == "":
				first.hides = f.path
			}
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *file) int { return strings.Compare(a.name, b.name) }), strays
}

func isMarkdown(path string) bool {
	return slices.Contains([]string{".md", ".markdown"}, strings.ToLower(filepath.Ext(path)))
}

func usable(name string) bool {
	return name != "" && name != None && utf8.RuneCountInString(name) <= maxName
}
