package policy

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A pathPattern is a folder or file, and a glob for what lies below it. To match
// a folder is to match all that it holds.
type pathPattern struct {
	base string
	glob string // slashed; empty for the base itself
}

func checkPathPattern(pattern string) error {
	if !doublestar.ValidatePattern(filepath.ToSlash(pattern)) {
		return errors.New("a bracket or brace is not closed: write [[] or [{] for the character itself")
	}
	return nil
}

// escapePath returns a pattern that names one path. It uses brackets, as a
// backslash separates folders on Windows.
func escapePath(path string) string {
	pattern := strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", "{", "[{]", "}", `[}]`, `\`, `\\`).
		Replace(filepath.ToSlash(path))
	if trimmed, ok := strings.CutSuffix(pattern, " "); ok {
		return trimmed + "[ ]"
	}
	return pattern
}

func (p Policy) pathPattern(pattern string) pathPattern {
	pattern = filepath.ToSlash(pattern)
	base, glob := pattern, ""
	if meta := strings.IndexAny(pattern, `*?[{\`); meta >= 0 {
		cut := strings.LastIndexByte(pattern[:meta], '/') + 1
		base, glob = pattern[:cut], path.Clean(pattern[cut:])
	}
	return pathPattern{filepath.Clean(absolute(p.Dir, base)), glob}
}

// match returns the path from the base down to file, if the pattern matches it.
func (pp pathPattern) match(file string) (rel string, ok bool) {
	rel, ok = below(pp.base, file)
	if !ok || pp.glob == "" {
		return rel, ok
	}
	if rel == "." {
		return rel, pp.glob == "**"
	}
	return rel, doublestar.MatchUnvalidated(pp.glob, rel) || doublestar.MatchUnvalidated(pp.glob+"/**", rel)
}

// allowsPath reports whether an allow pattern covers a real path. With
// skipHidden, it must spell out the dot of each hidden name: those are the
// folders and files that make git, editors and harnesses run code.
func (p Policy) allowsPath(pattern, file string, skipHidden bool) bool {
	pp := p.pathPattern(pattern)
	pp.base = p.trustedBase(pp.base)
	rel, ok := pp.match(file)
	if !ok {
		rel, ok = pp.match(p.original(file))
	}
	return ok && (!skipHidden || every(strings.Split(rel, "/"), func(name string) bool {
		return name == "." || name[0] != '.' || slices.ContainsFunc(strings.Split(pp.glob, "/"), func(part string) bool {
			return strings.HasPrefix(part, ".") && doublestar.MatchUnvalidated(part, name)
		})
	}))
}

// trustedBase resolves an allow pattern's base, but not the symlinks inside the
// workspace: a project must not be able to point a rule somewhere else.
func (p Policy) trustedBase(base string) string {
	for _, root := range p.roots() {
		root = absolute(p.Dir, root)
		resolved := realPath(root)
		for _, spelling := range []string{root, resolved} {
			if rel, ok := below(spelling, base); ok {
				return filepath.Join(resolved, rel)
			}
		}
	}
	return realPath(base)
}

// deniesPath reports whether a deny pattern matches a path as it was written or
// as it resolves, in any letter case, which many file systems ignore.
func (p Policy) deniesPath(pattern, dir, file string) bool {
	pp := p.pathPattern(pattern)
	spellings := append(targets(dir, file), filepath.Clean(absolute(dir, file)))
	for _, spelling := range spellings {
		spellings = append(spellings, p.twins(spelling)...)
	}
	return slices.ContainsFunc(spellings, pp.matchFold) || slices.ContainsFunc(spellings, pathPattern{realPath(pp.base), pp.glob}.matchFold)
}

func (pp pathPattern) matchFold(file string) bool {
	_, ok := pathPattern{strings.ToLower(pp.base), strings.ToLower(pp.glob)}.match(strings.ToLower(file))
	return ok
}

// deniesBelow reports whether a real folder holds something that a deny pattern
// matches, which a search or a removal of the folder would reach.
func (p Policy) deniesBelow(pattern, folder string) bool {
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return false
	}
	pp := p.pathPattern(pattern)
	pp.base = realPath(pp.base)
	return slices.ContainsFunc(append(p.twins(folder), folder), func(name string) bool { return pp.matchesBelow(folder, name) })
}

// matchesBelow reports whether the pattern would match something in a folder, if it had that name.
func (pp pathPattern) matchesBelow(folder, name string) (found bool) {
	if rel, ok := below(name, pp.base); ok {
		folder, name = filepath.Join(folder, rel), pp.base
	} else if _, ok := below(pp.base, name); !ok {
		return false
	}
	_ = filepath.WalkDir(folder, func(file string, entry fs.DirEntry, _ error) error { // what we cannot list, it cannot
		if found = entry != nil && pp.matchFold(filepath.Join(name, file[len(folder):])); found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}
