package proc

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestUnshim(t *testing.T) {
	dir := t.TempDir()
	write := func(name, content string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
			t.Fatal(err)
		}
		return path
	}
	write("node", "")
	write("node.exe", "")
	node, err := Find("node", nil, dir)
	if err != nil {
		t.Fatal(err)
	}
	for shim, want := range map[string][]string{
		"IF EXIST \"%dp0%\\node.exe\" (\r\n)\r\n\"%_prog%\"  \"%dp0%\\pkg\\cli.js\" %*\r\n": {node, filepath.Join(dir, "pkg", "cli.js")},
		"\"%dp0%\\..\\pkg\\cli.exe\"   %*\r\n":                                              {filepath.Join(dir, "..", "pkg", "cli.exe")},
		"@echo a batch file\r\n":                                                            {filepath.Join(dir, "cli.CMD")},
	} {
		if got, err := unshim(write("cli.CMD", shim), nil); err != nil || !slices.Equal(got, want) {
			t.Errorf("the shim %q runs %q, %v; want %q", shim, got, err, want)
		}
	}
}
