package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A tree maps file names to their text, or to "-> target" for a symlink.
type tree map[string]string

// plant writes the tree into a new checkout.
func (files tree) plant(t *testing.T) string {
	t.Helper()
	root := filepath.Join(resolve(t.TempDir()), "project")
	files[".git/HEAD"] = ""
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if target, ok := strings.CutPrefix(text, "-> "); ok {
			if err := os.Symlink(target, path); err != nil {
				t.Skipf("no symlinks here: %v", err)
			}
		} else if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestRoot(t *testing.T) {
	root := tree{"a/b/f": "", "worktree/.git": "gitdir: x", "worktree/c/f": "", "../door": "-> project/a", "../loose/f": ""}.plant(t)
	for dir, want := range map[string]string{".": ".", "a/b": ".", "worktree/c": "worktree", "../door": ".", "../loose": "../loose"} {
		if got := Root(filepath.Join(root, dir)); got != filepath.Join(root, want) {
			t.Errorf("Root(%s) = %s, want %s", dir, got, filepath.Join(root, want))
		}
	}
}

func TestInstructions(t *testing.T) {
	for name, c := range map[string]struct {
		files             tree
		dir, native, want string
	}{
		"none": {files: tree{"README.md": "r", "AGENTS.md": " \n", "CLAUDE.md/f": "", "GEMINI.md": "-> gone"}},
		"from the root down": {
			files: tree{"../AGENTS.md": "above", "GEMINI.md": "g\n", "AGENTS.md": "a", "x/CLAUDE.md": "c", "x/y/z/AGENTS.md": "below", "w/AGENTS.md": "beside"},
			dir:   "x/y", want: "# AGENTS.md\n\na\n\n# GEMINI.md\n\ng\n\n# x/CLAUDE.md\n\nc",
		},
		"a native file":     {files: tree{"AGENTS.md": "a", "CLAUDE.md": "c"}, native: "CLAUDE.md", want: "# AGENTS.md\n\na"},
		"a native symlink":  {files: tree{"AGENTS.md": "a", "CLAUDE.md": "-> AGENTS.md"}, native: "CLAUDE.md"},
		"a symlink to one":  {files: tree{"AGENTS.md": "-> CLAUDE.md", "CLAUDE.md": "c"}, native: "CLAUDE.md"},
		"a native copy":     {files: tree{"AGENTS.md": "a\nb", "x/CLAUDE.md": "\uFEFFa\r\nb\r\n"}, dir: "x", native: "CLAUDE.md"},
		"a native import":   {files: tree{"AGENTS.md": "a", "CLAUDE.md": "See @x/more.md", "x/more.md": "@../AGENTS.md"}, native: "CLAUDE.md"},
		"another name":      {files: tree{"AGENTS.md": "a", ".tool/RULES.md": "@../AGENTS.md"}, native: ".tool/RULES.md"},
		"imports in code":   {files: tree{"AGENTS.md": "a", "CLAUDE.md": "`cat @AGENTS.md `\n```\n@AGENTS.md\n```"}, native: "CLAUDE.md", want: "# AGENTS.md\n\na"},
		"AGENTS.md imports": {files: tree{"AGENTS.md": "@CLAUDE.md", "CLAUDE.md": "c"}, native: "AGENTS.md", want: "# CLAUDE.md\n\nc"},
		"each text once":    {files: tree{"AGENTS.md": "a", "CLAUDE.md": "@AGENTS.md\n", "GEMINI.md": "a\n"}, want: "# AGENTS.md\n\na"},
		"an import cycle": {
			files: tree{"CLAUDE.md": "c @x/more.md @.env", "x/more.md": "m @../CLAUDE.md", ".env": "secret"},
			want:  "# CLAUDE.md\n\nc @x/more.md @.env\n\n# x/more.md\n\nm @../CLAUDE.md",
		},
		"ways out of the project": {
			files: tree{"../secret.md": "secret", "AGENTS.md": "-> ../secret.md", "up": "-> ..", "CLAUDE.md": "@../secret.md @up/secret.md @~/secret.md"},
		},
		"other letter case": {files: tree{"Agents.MD": "a"}, want: "# Agents.MD\n\na"},
		"UTF-16":            {files: tree{"AGENTS.md": "\xff\xfe\xe9\x00\r\x00\n\x00b\x00", "CLAUDE.md": "\xfe\xff\x00\xe9\x00\n\x00b"}, want: "# AGENTS.md\n\né\nb"},
		"bad UTF-8":         {files: tree{"AGENTS.md": "caf\xe9"}, want: "# AGENTS.md\n\ncaf\uFFFD"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := Instructions(filepath.Join(c.files.plant(t), c.dir), strings.Fields(c.native))
			if err != nil || got != c.want {
				t.Errorf("Instructions() = %q, %v; want %q", got, err, c.want)
			}
		})
	}
}

func TestInstructionsOverTheLimit(t *testing.T) {
	for want, files := range map[string]tree{
		"AGENTS.md is over the limit of 1 MiB": {"AGENTS.md": strings.Repeat("a", 1<<20+1)},
		"add up to over the limit of 1 MiB":    {"AGENTS.md": strings.Repeat("a", 1<<19), "CLAUDE.md": strings.Repeat("c", 1<<19)},
	} {
		if _, err := Instructions(files.plant(t), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Instructions() = %v, want an error with %q", err, want)
		}
	}
}
