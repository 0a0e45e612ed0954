package compat

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

const module = "github.com/reins/reins"

var repository = os.DirFS("../..")

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// edit returns text with its first old replaced.
func edit(t *testing.T, text, old, replacement string) string {
	t.Helper()
	if !strings.Contains(text, old) {
		t.Fatalf("no %q to replace", old)
	}
	return strings.Replace(text, old, replacement, 1)
}

// files makes a file system of names and texts.
func files(pairs ...string) fs.FS {
	all := fstest.MapFS{}
	for i := 0; i < len(pairs); i += 2 {
		all[pairs[i]] = &fstest.MapFile{Data: []byte(pairs[i+1])}
	}
	return all
}

// sources returns the Go files of a module, but for its tests.
func sources(tree fs.FS) (names []string) {
	check(fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != ".":
			_, err := fs.Stat(tree, name+"/go.mod")
			if base := entry.Name(); err == nil || base[0] == '.' || base == "testdata" || base == "node_modules" {
				return fs.SkipDir
			}
		case strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go"):
			names = append(names, name)
		}
		return nil
	}))
	return names
}

// flatten returns the leaves of a JSON value, by their paths.
func flatten(text []byte) map[string]any {
	leaves := map[string]any{}
	var walk func(at string, value any)
	walk = func(at string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, inner := range value {
				walk(at+"."+key, inner)
			}
		case []any:
			leaves[at+".length"] = len(value)
			for i, inner := range value {
				walk(fmt.Sprintf("%s[%d]", at, i), inner)
			}
		default:
			leaves[at] = value
		}
	}
	var value any
	check(json.Unmarshal(text, &value))
	walk("", value)
	return leaves
}
