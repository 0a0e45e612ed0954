package acp

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/fspath"
)

type terminalRequest struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
	Env     []struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	} `json:"env"`
	Dir   string `json:"cwd"`
	Limit *int   `json:"outputByteLimit"`
}

// plan returns what to start, and the same as the gate is to see it. With no
// arguments, the command is a line of shell.
func (r terminalRequest) plan(h driver.Harness, workspace []string) (driver.Command, driver.Action) {
	run := driver.Command{Program: r.Command, Args: r.Args, Dir: cmp.Or(r.Dir, workspace[0]), MergeStderr: true}
	a := driver.Action{Tool: event.Tool{Kind: event.Shell, Name: "terminal"}, Dir: run.Dir}
	switch {
	case len(r.Args) == 0 && runtime.GOOS == "windows":
		run.Program, run.Args, a.Command = "powershell", []string{"-NoProfile", "-Command", r.Command}, r.Command
	case len(r.Args) == 0:
		run.Program, run.Args, a.Command = posixShell(h, workspace), []string{"-c", r.Command}, r.Command
	case len(r.Args) == 2 && r.Args[0] == "-c" && isShell(r.Command, workspace):
		a.Command = r.Args[1]
		if dir, rest, ok := cutChdir(a.Command); ok {
			a.Dir, a.Command = dir, rest
		}
	default:
		a.Command = quoteWords(append([]string{r.Command}, r.Args...)...)
	}

	var exports []string
	for _, v := range r.Env {
		run.Env = append(run.Env, v.Name+"="+v.Value)
		if v.Value != h.Getenv(v.Name) && !isHarmless(v.Name, v.Value, workspace) {
			exports = append(exports, v.Name+"="+v.Value)
		}
	}
	if exports != nil && a.Command != "" { // such as PATH, which changes what the command means
		a.Command = "export " + cmp.Or(quoteWords(exports...), "$unknown") + "; " + a.Command
	}
	return run, a
}

// isHarmless knows the variables that agents set to keep a command from being interactive.
func isHarmless(name, value string, workspace []string) bool {
	switch name {
	case "PAGER", "GIT_PAGER":
		return value == "" || value == "cat"
	case "SHELL":
		return isShell(value, workspace)
	}
	return slices.Contains([]string{"NO_COLOR", "FORCE_COLOR", "CLICOLOR", "TERM", "CI", "GIT_TERMINAL_PROMPT"}, name)
}

// isShell is false for a program that the project itself could have put there.
func isShell(program string, workspace []string) bool {
	name := filepath.Base(program)
	ours := func(dir string) bool { return fspath.Within(dir, program) }
	return slices.Contains([]string{"sh", "bash", "zsh", "dash"}, strings.TrimSuffix(name, ".exe")) &&
		(program == name || filepath.IsAbs(program) && !slices.ContainsFunc(workspace, ours))
}

// posixShell returns the user's own, if the gate can read its language.
func posixShell(h driver.Harness, workspace []string) string {
	if shell := h.Getenv("SHELL"); isShell(shell, workspace) {
		return shell
	}
	return "sh"
}

// cutChdir takes off the "cd 'DIR' && " that an agent puts before the model's command.
func cutChdir(script string) (dir, rest string, ok bool) {
	const quote = `'\''`
	quoted, found := strings.CutPrefix(script, "cd '")
	quoted, rest, ok = strings.Cut(quoted, "' && ")
	dir = strings.ReplaceAll(quoted, quote, "'")
	return dir, rest, found && ok && filepath.IsAbs(dir) && !strings.Contains(strings.ReplaceAll(quoted, quote, ""), "'")
}

// quoteWords returns nothing rather than a part.
func quoteWords(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		var err error
		if quoted[i], err = syntax.Quote(word, syntax.LangBash); err != nil {
			return ""
		}
	}
	return strings.Join(quoted, " ")
}
