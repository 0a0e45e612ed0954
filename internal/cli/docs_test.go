package cli

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"github.com/reins/reins/internal/cli/console"
)

var (
	checkout = os.DirFS("../..")
	fenced   = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
)

// manual returns the README and the pages of docs, by their paths.
func manual(t *testing.T) map[string]string {
	t.Helper()
	pages := map[string]string{}
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/*/*.md"} {
		names, err := fs.Glob(checkout, pattern)
		if err != nil || len(names) == 0 {
			t.Fatalf("no page matches %s: %v", pattern, err)
		}
		for _, name := range names {
			text, err := fs.ReadFile(checkout, name)
			if err != nil {
				t.Fatal(err)
			}
			pages[name] = strings.ReplaceAll(string(text), "\r\n", "\n")
		}
	}
	return pages
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	heading, dropped := regexp.MustCompile(`(?m)^#+ (.*)$`), regexp.MustCompile(`[^\pL\pN _-]`)
	pages, anchors := manual(t), map[string]bool{}
	for name, text := range pages {
		pages[name] = fenced.ReplaceAllString(text, "")
		for _, m := range heading.FindAllStringSubmatch(pages[name], -1) {
			anchors[name+"#"+strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-")] = true
		}
	}
	link := regexp.MustCompile(`\]\(([^):#\s]*)(#[^)\s]*)?\)`)
	for name, text := range pages {
		for _, m := range link.FindAllStringSubmatch(text, -1) {
			target := name
			if m[1] != "" {
				target = path.Join(path.Dir(name), m[1])
			}
			if _, err := fs.Stat(checkout, target); err != nil || m[2] != "" && !anchors[target+m[2]] {
				t.Errorf("%s links to %s%s, which is not there", name, target, m[2])
			}
		}
	}
}

func TestExamplesUseCommandsAndFlagsThatExist(t *testing.T) {
	root := func() *cobra.Command { return (&app{Console: console.Standard()}).rootCommand() }
	scripts := map[string]string{}
	for name, text := range manual(t) {
		for _, m := range fenced.FindAllStringSubmatch(text, -1) {
			if m[1] == "sh" {
				scripts[name] += m[2]
			}
		}
	}
	eachCommand(root(), func(cmd *cobra.Command) {
		for line := range strings.Lines(cmd.Example + "\n") {
			if strings.Contains(line, "reins ") {
				scripts["the help of "+cmd.CommandPath()] += line
			}
		}
	})
	for name, script := range scripts {
		file, err := syntax.NewParser().Parse(strings.NewReader(script), name)
		if err != nil {
			t.Error(err)
			continue
		}
		for node := range syntax.Preorder(file) {
			if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "reins" {
				if err := accepts(root(), call.Args[1:]); err != nil {
					t.Errorf("%s: %v", name, err)
				}
			}
		}
	}
}

// accepts parses a command line, and runs nothing. What is quoted or expanded counts as x.
func accepts(root *cobra.Command, words []*syntax.Word) error {
	args := make([]string, len(words))
	for i, word := range words {
		if args[i] = word.Lit(); args[i] == "" {
			args[i] = "x"
		}
	}
	cmd, rest, err := root.Find(args)
	if err == nil {
		cmd.InitDefaultHelpFlag()
		cmd.InitDefaultVersionFlag()
		err = cmd.ParseFlags(rest)
	}
	if err == nil {
		err = cmd.ValidateArgs(cmd.Flags().Args())
	}
	if err != nil {
		return fmt.Errorf("reins %s: %w", strings.Join(args, " "), err)
	}
	return nil
}
