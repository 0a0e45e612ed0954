// Extras writes the man page and the completion scripts of a release in the folder
// that it is given. It is a program of its own, so that reins need not carry it.
package main

import (
	"bytes"
	"errors"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/reins/reins/internal/cli"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: extras FOLDER")
	}
	if err := writeAll(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func writeAll(dir string) error {
	root := cli.Commands()
	// The names are those that each shell looks for.
	for name, generate := range map[string]func(io.Writer) error{
		"reins.1":                func(w io.Writer) error { return writeManPage(w, root) },
		"completions/reins.bash": func(w io.Writer) error { return root.GenBashCompletionV2(w, true) },
		"completions/_reins":     root.GenZshCompletion,
		"completions/reins.fish": func(w io.Writer) error { return root.GenFishCompletion(w, true) },
		"completions/reins.ps1":  root.GenPowerShellCompletionWithDesc,
	} {
		var text bytes.Buffer
		path := filepath.Join(dir, name)
		if err := errors.Join(generate(&text), os.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
			return err
		}
		if err := os.WriteFile(path, text.Bytes(), 0o644); err != nil {
			return err
		}
	}
	return nil
}
