package launch

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/install"
	"github.com/reins/reins/internal/proc"
)

// Find returns the path of the harness's program, which is empty for a service.
func (h *Harness) Find() (string, error) {
	path, _, err := h.find()
	return path, err
}

// Program returns the harness's command with its program found, and the PATH that
// it needs. With these two it runs in any other environment.
func (h *Harness) Program() (command []string, searchPath string, err error) {
	path, env, err := h.find()
	return append([]string{path}, h.command()[1:]...), driver.Harness{Env: env}.Getenv("PATH"), err
}

// find looks on PATH, among our installs, and then where installers put things:
// a program started from a desktop does not get the shell's PATH. It also returns
// the environment, whose PATH then needs those folders for the interpreter.
func (h *Harness) find() (path string, env []string, err error) {
	if env = h.environ(); h.About.Service {
		return "", env, nil
	}
	if path, err = proc.Find(h.command()[0], env); err == nil {
		return path, env, nil
	}
	getenv := driver.Harness{Env: env}.Getenv
	usual := usualFolders(getenv)
	ours := install.BinDir(InstallRoot(h.registry.dataDir), h.About.Name)
	if path, err = proc.Find(h.command()[0], env, append([]string{ours}, usual...)...); err != nil {
		return "", nil, &driver.Error{Code: event.CodeNotInstalled, Err: err}
	}
	folders := filepath.SplitList(getenv("PATH"))
	if len(folders) == 0 { // Windows spells it Path, and gives it to every program
		return path, env, nil
	}
	for _, folder := range usual {
		if !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return path, proc.Environ(env, []string{"PATH=" + strings.Join(folders, string(filepath.ListSeparator))}), nil
}

// runnable returns a command line of the harness's own with the program's path,
// if a shell would not find it by name, as after `reins install`.
func (h *Harness) runnable(line string) string {
	name, _, _ := strings.Cut(line, " ")
	if h.About.Service || name != h.command()[0] {
		return line
	}
	if _, err := proc.Find(name, h.environ()); err == nil {
		return line
	}
	path, err := h.Find()
	if err == nil {
		path, err = syntax.Quote(path, syntax.LangPOSIX)
	}
	if err != nil {
		return line
	}
	return path + line[len(name):]
}

// usualFolders returns those that exist.
func usualFolders(getenv func(string) string) []string {
	var folders []string
	if home := getenv("HOME"); filepath.IsAbs(home) {
		for _, name := range []string{".local/bin", ".npm-global/bin", ".volta/bin", ".bun/bin", ".local/share/mise/shims"} {
			folders = append(folders, filepath.Join(home, name))
		}
		versions, _ := filepath.Glob(filepath.Join(home, ".nvm/versions/node/*/bin")) // sorted, so the newest is last
		slices.Reverse(versions)
		folders = append(folders, versions...)
	}
	if runtime.GOOS == "darwin" {
		folders = append(folders, "/opt/homebrew/bin", "/usr/local/bin")
	}
	return slices.DeleteFunc(folders, func(folder string) bool {
		_, err := os.Stat(folder)
		return err != nil
	})
}
