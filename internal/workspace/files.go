package workspace

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// A search looks no further than this, so that a home folder or a slow mount
// still gets an answer.
const (
	maxEntries = 200_000
	maxWalk    = 2 * time.Second
)

// Files returns up to limit files under dir that match query, best first, as
// relative paths with slashes. An empty query gives those nearest the top.
//
// It leaves out what git would ignore, but does not run git, which a
// repository's config can make run other programs. Links are not followed.
func Files(ctx context.Context, dir, query string, limit int) ([]string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	walking, cancel := context.WithTimeout(ctx, maxWalk)
	defer cancel()
	paths, err := list(walking, resolve(dir), maxEntries)
	if err := errors.Join(err, ctx.Err()); err != nil {
		return nil, err
	}
	return best(paths, query, limit), nil
}

// A folder waits to be listed.
type folder struct {
	// path is relative, and ends in a slash unless it is empty.
	path    string
	ignored ignorer
}

// list returns the files among the first budget entries under dir, or as many
// as it has when ctx ends. It goes level by level, so a cut costs the deepest.
func list(ctx context.Context, dir string, budget int) (files []string, _ error) {
	queue := []folder{{ignored: inheritedRules(dir)}}
	for ; len(queue) > 0 && budget > 0 && ctx.Err() == nil; queue = queue[1:] {
		at := queue[0]
		place := filepath.Join(dir, at.path)
		entries, err := readDir(place, budget)
		if err != nil && at.path == "" {
			return nil, err
		}
		budget -= len(entries)
		if holds(entries, ".git") {
			at.ignored = checkoutRules(place)
		}
		if holds(entries, ignoreFile) {
			at.ignored = at.ignored.with(filepath.Join(place, ignoreFile))
		}
		for _, entry := range entries {
			switch name := entry.Name(); {
			case ctx.Err() != nil:
				return files, nil
			case name == ".git", !typable(name), at.ignored.ignores(name, entry.IsDir()):
			case entry.IsDir():
				queue = append(queue, folder{at.path + name + "/", at.ignored.inside(name)})
			case entry.Type()&(fs.ModeNamedPipe|fs.ModeSocket|fs.ModeDevice) == 0:
				files = append(files, at.path+name)
			}
		}
	}
	return files, nil
}

func readDir(path string, limit int) ([]fs.DirEntry, error) {
	// With the dot, a pipe of that name is an error and not a wait.
	f, err := os.Open(path + string(filepath.Separator) + ".")
	if err != nil {
		return nil, err
	}
	defer f.Close()
	entries, err := f.ReadDir(limit)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return entries, err
}

func holds(entries []fs.DirEntry, name string) bool {
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
}

// typable reports whether a name can stand in a prompt, and look like what it is.
func typable(name string) bool {
	return utf8.ValidString(name) && !strings.ContainsFunc(name, func(r rune) bool {
		return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
	})
}
