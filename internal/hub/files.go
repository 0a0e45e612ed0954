package hub

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/reins/reins/internal/phrase"
	"github.com/reins/reins/tool"
)

const (
	maxFile  = 20 << 20
	lineRoom = 2000
)

// path returns the file or folder that a call names: for the gate, and then for the tool.
func (c *call) path() string {
	var in struct {
		Path string `json:"path"`
	}
	_ = json.Unmarshal(c.Args, &in) // they fit the schema
	if filepath.IsAbs(in.Path) {
		return filepath.Clean(in.Path)
	}
	return filepath.Join(c.Dir, in.Path)
}

// readFile reads only a regular file, as another kind may never end.
func readFile(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file", path)
	case info.Size() > maxFile:
		return nil, fmt.Errorf("%s is over the limit of %d MiB", path, maxFile>>20)
	}
	return os.ReadFile(path)
}

func readText(path string) (string, error) {
	data, err := readFile(path)
	if bytes.IndexByte(data, 0) >= 0 {
		return "", fmt.Errorf("%s is not UTF-8 text", path)
	}
	return string(data), err
}

type pathArgs struct {
	Path string `json:"path"`
}

func artifactAdd(_ context.Context, c *call, _ pathArgs) (tool.Result, error) {
	data, err := readFile(c.path())
	return tool.Result{Files: []tool.File{{Name: filepath.Base(c.path()), Data: data}}}, err
}

type readArgs struct {
	Path string `json:"path"`
	Line int    `json:"line,omitzero" jsonschema:"the line to begin at"`
}

func fileRead(_ context.Context, c *call, in readArgs) (tool.Result, error) {
	text, err := readText(c.path())
	if err != nil {
		return tool.Result{}, err
	}
	var page strings.Builder
	n := 0
	for line := range strings.Lines(text) {
		if n++; page.Len() > pageRoom {
			return say(fmt.Sprintf("%sIt goes on at line %d.", &page, n))
		} else if n >= in.Line {
			fmt.Fprintf(&page, "%d\t%s\n", n, phrase.Clip(strings.TrimRight(line, "\r\n"), lineRoom))
		}
	}
	return say(cmp.Or(page.String(), fmt.Sprintf("The file has %d lines.", n)))
}

type searchArgs struct {
	Pattern string `json:"pattern,omitzero" jsonschema:"a regular expression; leave it out to list the files"`
	Path    string `json:"path,omitzero" jsonschema:"the workspace if left out"`
	Glob    string `json:"glob,omitzero" jsonschema:"such as *.go or src/**/*.ts"`
}

// fileSearch follows no symlink, so it reads only what the gate has seen.
func fileSearch(ctx context.Context, c *call, in searchArgs) (tool.Result, error) {
	pattern, err := regexp.Compile(in.Pattern)
	if err != nil {
		return tool.Result{}, err
	}
	root, err := filepath.EvalSymlinks(c.path())
	if err != nil {
		return tool.Result{}, err
	}
	var page strings.Builder
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, unreadable error) error {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case page.Len() > pageRoom:
			return fs.SkipAll
		case unreadable != nil:
			fmt.Fprintln(&page, unreadable)
		case entry.IsDir() && path != root && (entry.Name() == ".git" || entry.Name() == "node_modules"):
			return fs.SkipDir
		case !entry.Type().IsRegular() || !globbed(in.Glob, root, path):
		case in.Pattern == "":
			fmt.Fprintln(&page, c.shorten(path))
		default:
			grep(&page, pattern, path, c.shorten(path))
		}
		return nil
	})
	if page.Len() > pageRoom {
		page.WriteString("There may be more. Narrow the search.")
	}
	return tool.Result{Text: cmp.Or(page.String(), "Nothing matches.")}, err
}

func globbed(glob, root, path string) bool {
	name, _ := filepath.Rel(root, path) // it is below root
	if !strings.Contains(glob, "/") {
		name = filepath.Base(path)
	}
	return glob == "" || doublestar.MatchUnvalidated(glob, filepath.ToSlash(name))
}

func grep(page *strings.Builder, pattern *regexp.Regexp, path, name string) {
	text, _ := readText(path) // what is not text has no lines
	n := 0
	for line := range strings.Lines(text) {
		n++
		if line = strings.TrimRight(line, "\r\n"); page.Len() <= pageRoom && pattern.MatchString(line) {
			fmt.Fprintf(page, "%s:%d: %s\n", name, n, phrase.Clip(line, excerptRoom))
		}
	}
}

// shorten leaves the workspace off a path that is in it.
func (c *call) shorten(path string) string {
	return strings.TrimPrefix(path, c.Dir+string(filepath.Separator))
}
