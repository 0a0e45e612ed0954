package proc

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestUnshim(t *testing.T) {
	dir := t.TempDir()
	write := func(name, content string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(content, "\n", "\r\n")), 0o755); err != nil {
			t.Fatal(err)
		}
		return path
	}
	npm := func(interpreter, flags string) string {
		return "@ECHO off\nIF EXIST \"%dp0%\\" + interpreter + ".exe\" (\n)\n" +
			`endLocal & title %COMSPEC% & "%_prog%" ` + flags + ` "%dp0%\pkg\cli.js" %*` + "\n"
	}
	write("node", "")
	write("node.exe", "")
	write("inner.cmd", npm("node", ""))
	const text = "say \"hi\"\n& del %HOME%"
	for _, c := range []struct{ name, shim, arg, want string }{
		{"npm", npm("node", ""), text, "node|pkg/cli.js|" + text},
		{"npm with flags", npm("node", "--no-warnings=X"), text, "node|--no-warnings=X|pkg/cli.js|" + text},
		{"npm for a binary", "@ECHO off\n" + `"%dp0%\pkg\cli"   %*`, text, "pkg/cli|" + text},
		{"pnpm", `@IF EXIST "%~dp0\node.exe" (` + "\n" + `  "%~dp0\node.exe"  "%~dp0\pkg\cli.js" %*`, text, "node|pkg/cli.js|" + text},
		{"yarn", `@"%~dp0\inner.cmd"   %*`, text, "node|pkg/cli.js|" + text},
		{"no interpreter", npm("bun", ""), "x", "it needs an interpreter: bun was not found"},
		{"batch file", `powershell -File "%~dp0\cli.ps1" %*`, "--flag=a b", "cli.CMD|--flag=a b"},
		{"batch file and text", `powershell -File "%~dp0\cli.ps1" %*`, text, "it is a batch file"},
		{"loop", `@"%~dp0\cli.CMD" %*`, text, "it is a batch file"},
	} {
		argv, err := unshim(write("cli.CMD", c.shim), []string{c.arg}, nil)
		got := filepath.ToSlash(strings.NewReplacer(dir+string(filepath.Separator), "", ".exe", "").Replace(strings.Join(argv, "|")))
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
