package launch

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/install"
	"github.com/reins/reins/internal/proc"
)

// hermeticVariable, if set, keeps the search for a harness to PATH, our installs
// and the home folder, so that a test cannot come upon the machine's own copy.
const hermeticVariable = "REINS_HERMETIC"

// Find returns the path of the harness's program, which is empty for a service.
func (h *Harness) Find() (string, error) {
	path, _, err := h.find()
	return path, err
}

// Program returns the harness's command with its program found, and the PATH that
// it needs. With these two it runs in any other environment.
func (h *Harness) Program() (command []string, searchPath string, err error) {
	path, env, err := h.find()
	return append([]string{path}, h.command()[1:]...), proc.Getenv(env, "PATH"), err
}

// AtHand reports whether the harness can be found without asking the login
// shell, which may take seconds.
func (h *Harness) AtHand() bool { return h.searchNearby().complete }

// find returns the program, and an environment whose PATH has its interpreter.
// One that is missing is for [proc.Start] to report.
func (h *Harness) find() (path string, env []string, err error) {
	s := h.searchNearby()
	if !s.complete && !h.hermetic() && (s.err == nil || filepath.Base(h.command()[0]) == h.command()[0]) {
		folders, errShell := loginPath(h.registry.env)
		if s = h.search(slices.Concat(folders, h.usualFolders())); s.err != nil && errShell != nil {
			s.err = fmt.Errorf("%w, and %w", s.err, errShell)
		}
	}
	if s.err != nil {
		return "", nil, &driver.Error{Code: event.CodeNotInstalled, Err: s.err}
	}
	return s.path, s.env, nil
}

func (h *Harness) hermetic() bool { return proc.Getenv(h.registry.env, hermeticVariable) != "" }

// A finding is the outcome of a search.
type finding struct {
	path string
	env  []string
	err  error
	// complete is set if there is a program, and its interpreter if it needs one.
	complete bool
}

// searchNearby looks on PATH, and then where installers put things: a program
// started from a desktop does not get the shell's PATH.
func (h *Harness) searchNearby() finding {
	env := h.environ()
	if h.About.Service {
		return finding{env: env, complete: true}
	}
	if path, err := proc.Find(h.command()[0], env); err == nil && proc.HasInterpreter(path, env) {
		return finding{path: path, env: env, complete: true}
	}
	return h.search(h.usualFolders())
}

// search looks on PATH, among our installs and in folders. These then join PATH,
// for the interpreter and for the commands that the harness runs.
func (h *Harness) search(folders []string) finding {
	env := h.environ()
	ours := install.BinDir(InstallRoot(h.registry.dataDir), h.About.Name)
	path, err := proc.Find(h.command()[0], env, append([]string{ours}, folders...)...)
	if err != nil {
		return finding{err: err}
	}
	if beside := filepath.Dir(path); slices.Contains(folders, beside) {
		folders = append([]string{beside}, folders...) // the Node.js that it was installed for
	}
	all := filepath.SplitList(proc.Getenv(env, "PATH"))
	for _, folder := range folders {
		if !slices.Contains(all, folder) {
			all = append(all, folder)
		}
	}
	if len(folders) > 0 {
		env = proc.Environ(env, []string{"PATH=" + strings.Join(all, string(filepath.ListSeparator))})
	}
	return finding{path: path, env: env, complete: proc.HasInterpreter(path, env)}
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
