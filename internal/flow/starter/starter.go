// Package starter has the example flows, experts and team that `reins init` writes.
package starter

import (
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/reins/reins/internal/flow/spec"
	"github.com/reins/reins/internal/workspace"
)

//go:embed files
var files embed.FS

// schemaFile is where the examples tell an editor to find the schema of flows.
const schemaFile = "flow.schema.json"

// A File is one of the examples.
type File struct {
	Path string
	// Kept is set if there was such a file already, which was left as it is.
	Kept bool
}

// Write adds the examples that are missing to the .reins folder of the project that
// holds dir. One harness implements, and the other reviews.
func Write(dir, implementer, reviewer string) (written []File, err error) {
	project := workspace.Root(dir)
	fill := strings.NewReplacer("IMPLEMENTER", scalar(implementer), "REVIEWER", scalar(reviewer), "TEST_COMMAND", testCommand(project))
	add := func(name string, data []byte) error {
		file := File{Path: filepath.Join(project, ".reins", filepath.FromSlash(name))}
		if other := rival(file.Path); other != "" {
			file = File{other, true}
		} else if err := create(file.Path, data); err != nil {
			return err
		}
		written = append(written, file)
		return nil
	}
	err = fs.WalkDir(files, "files", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := files.ReadFile(name)
		if err != nil {
			return err
		}
		return add(strings.TrimPrefix(name, "files/"), []byte(fill.Replace(string(text))))
	})
	if err == nil {
		err = add(schemaFile, spec.JSONSchema())
	}
	return written, err
}

// rival returns the file that defines what path would: review.YML for review.yaml.
func rival(path string) string {
	plain := func(name string) string { return strings.Replace(strings.ToLower(name), ".yml", ".yaml", 1) }
	entries, _ := os.ReadDir(filepath.Dir(path)) // create reports what is wrong with the folder
	for _, entry := range entries {
		if plain(entry.Name()) == filepath.Base(path) {
			return filepath.Join(filepath.Dir(path), entry.Name())
		}
	}
	return ""
}

func create(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Close()); err != nil {
		_ = os.Remove(path) // or half a file would be kept for ever
	}
	return err
}

// scalar writes a name in YAML.
func scalar(name string) string {
	if strings.Trim(name, "abcdefghijklmnopqrstuvwxyz") == "" {
		return name
	}
	return strconv.Quote(name)
}

// testCommand guesses how a project is tested.
func testCommand(project string) string {
	for _, kind := range []struct{ file, command string }{
		{"go.mod", "[go, test, ./...]"},
		{"Cargo.toml", "[cargo, test]"},
		{"package.json", "[npm, test]"},
		{"pyproject.toml", "[pytest]"},
	} {
		if _, err := os.Stat(filepath.Join(project, kind.file)); err == nil {
			return kind.command
		}
	}
	return "[make, test]"
}
