package spec

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// An interpreter is a program that takes code on its command line.
type interpreter struct {
	// inline has the letters of the options that code follows, and valued those
	// that another kind of value follows.
	inline, valued string
	// greedy is set if it still reads options after that code, until --.
	greedy bool
}

var (
	shells       = []string{"sh", "bash", "zsh", "dash", "ash", "ksh", "mksh", "csh", "tcsh"}
	interpreters = map[string]interpreter{
		"python": {"cm", "WX", false}, "py": {"cm", "WX", false}, "pypy": {"cm", "WX", false},
		"node": {"ep", "rC", true}, "nodejs": {"ep", "rC", true}, "bun": {"ep", "r", true}, "tsx": {"ep", "r", true},
		"perl": {"eE", "I", true}, "ruby": {"e", "rIC", true}, "php": {"rBRE", "dc", true}, "lua": {"e", "l", true},
		"fish": {"cC", "", true}, "nu": {"c", "", true}, "rscript": {"e", "", true}, "osascript": {"e", "l", true},
		"awk": {"e", "Fv", false}, "gawk": {"e", "Fv", false}, "mawk": {"e", "Fv", false}, "sed": {"e", "", true},
	}
	// joiners make one script of all their words.
	joiners = []string{"cmd", "powershell", "pwsh", "ssh", "su", "runuser", "watch", "parallel", "eval", "wsl", "make", "tmux", "screen"}
	// runners have words, each of which says that a command line follows.
	runners = map[string][]string{
		"git": {"-c", "--exec", "-x", "foreach", "--upload-pack", "--receive-pack"}, "find": {"-exec", "-execdir", "-ok", "-okdir"},
		"flock": {"-c", "--command"}, "script": {"-c", "--command"}, "nix-shell": {"--run", "--command"},
		"npm": {"-c", "--call"}, "pnpm": {"-c", "--shell-mode"}, "yarn": {"exec"},
	}
	// wrappers start the program that a later word names.
	wrappers = []string{
		"env", "sudo", "doas", "timeout", "nice", "nohup", "time", "xargs", "setsid", "stdbuf", "busybox", "command", "exec", "npx", "uvx",
	}
	// hosts may have a command somewhere among their words.
	hosts = []string{"docker", "podman", "kubectl", "find", "flock", "uv", "poetry", "npm", "pnpm", "yarn", "bundle", "mise", "nix"}
	// codeVariables decide what a program loads or runs.
	codeVariables = []string{
		"PATH", "ENV", "BASH_ENV", "SHELL", "SHELLOPTS", "PS4", "PROMPT_COMMAND", "COMSPEC", "LD_*", "DYLD_*", "NODE_OPTIONS", "PYTHONPATH",
		"PERL5OPT", "RUBYOPT", "GOFLAGS", "MAKEFLAGS", "GIT_SSH*", "GIT_CONFIG*", "GIT_EXTERNAL_DIFF", "*_ASKPASS", "EDITOR", "GIT_EDITOR", "PAGER", "GIT_PAGER",
	}
)

func (v *Value) templated() bool { return v != nil && v.parts != nil }

func (v *Value) isShell() bool { return slices.Contains(shells, v.program()) }

// program returns the name that a word gives a program, without its version: python for /bin/python3.12.
func (v *Value) program() string {
	name := strings.ToLower(path.Base(strings.ReplaceAll(v.source, `\`, "/")))
	return strings.TrimRight(strings.TrimSuffix(name, ".exe"), "0123456789.")
}

// injections finds each place where the value of an expression would be run as code.
func (c *command) injections() (problems Problems) {
	for _, v := range c.env {
		if v.value.templated() && slices.ContainsFunc(codeVariables, func(pattern string) bool {
			matches, _ := path.Match(pattern, strings.ToUpper(v.name))
			return matches
		}) {
			problems = append(problems, v.value.at.saying("%s decides what code runs, so it cannot have ${{ }}: write it out", v.name))
		}
	}
	if len(c.words) == 0 {
		return problems
	}
	words := unwrap(c.words)
	if len(words) > 0 && words[0].templated() {
		return append(problems, words[0].at.saying(
			"%s would name the program: write the program out, and choose between steps with if", clip(words[0].source)))
	}
	hosted := slices.ContainsFunc(c.words[:len(c.words)-len(words)+min(1, len(words))], func(v *Value) bool { return slices.Contains(hosts, v.program()) })
	for i, word := range c.words {
		if i > len(c.words)-len(words) && !hosted && !word.isShell() {
			continue
		}
		if i > 1 && word.isShell() && strings.HasPrefix(c.words[i-2].source, "-") &&
			strings.HasSuffix(c.words[i-2].source, "c") && slices.ContainsFunc(c.words[:i-2], (*Value).isShell) {
			continue // the $0 of sh -c SCRIPT sh ARGS
		}
		if code := cmp.Or(scriptIn(word, c.words[i+1:], c.stdin), lineFor(word, c.words[i+1:]), c.substituted(i)); code != nil {
			return append(problems, code.at.saying(
				`%s would be run as code by %s: pass the value as a variable, with env: {VALUE: "${{ ... }}"}, and read "$VALUE" in the script`,
				clip(code.source), word.source))
		}
	}
	return problems
}

// lineFor returns the templated value that one of the runners would take for a command line, or nil.
func lineFor(program *Value, args []*Value) *Value {
	marks := runners[program.program()]
	for i, arg := range args {
		mark, _, joined := strings.Cut(arg.source, "=")
		switch {
		case mark == "--":
			return nil
		case !slices.Contains(marks, mark):
		case mark == "-c" && program.program() == "git" && !beforeSubcommand(args[:i]): // as in git switch -c BRANCH
		case mark == "-x" && program.program() == "git" && args[0].source != "rebase":
		case joined && arg.templated():
			return arg
		case !joined && i+1 < len(args) && args[i+1].templated():
			return args[i+1]
		}
	}
	return nil
}

// beforeSubcommand reports whether these first arguments of git are all its own options.
func beforeSubcommand(args []*Value) bool {
	for i, arg := range args {
		if !strings.HasPrefix(arg.source, "-") && (i == 0 || !strings.EqualFold(args[i-1].source, "-c")) {
			return false
		}
	}
	return true
}

// substituted returns a templated stdin if xargs would write it into the script of the program at that word.
func (c *command) substituted(at int) *Value {
	xargs := slices.IndexFunc(c.words[:at], func(v *Value) bool { return v.program() == "xargs" })
	if xargs < 0 || !c.stdin.templated() {
		return nil
	}
	var mark string
	for i := xargs + 1; i < at && mark == ""; i++ {
		switch word := c.words[i].source; {
		case word == "-I":
			mark = c.words[i+1].source
		case strings.HasPrefix(word, "-I"), strings.HasPrefix(word, "-i"):
			mark = cmp.Or(word[2:], "{}")
		case strings.HasPrefix(word, "--replace"):
			mark = cmp.Or(strings.TrimPrefix(word[len("--replace"):], "="), "{}")
		}
	}
	args := slices.Clone(c.words[at+1:])
	for i, arg := range args {
		if mark != "" && strings.Contains(arg.source, mark) {
			args[i] = c.stdin
		}
	}
	return scriptIn(c.words[at], args, nil)
}

// unwrap returns the words from the one that names the program which does the work.
func unwrap(words []*Value) []*Value {
	for len(words) > 0 && !words[0].templated() && slices.Contains(wrappers, words[0].program()) {
		words = words[1:]
		for afterOption := false; len(words) > 0 && !words[0].templated(); words = words[1:] {
			word := words[0].source
			option := strings.HasPrefix(word, "-")
			if !option && !afterOption && !strings.Contains(word, "=") && strings.Trim(word, "0123456789.smh") != "" || slices.Contains(shells, word) {
				break
			}
			afterOption = option && word != "--" && word != "-y" && !strings.Contains(word, "=")
		}
	}
	return words
}

// scriptIn returns the templated value that program would take for code, or nil.
func scriptIn(program *Value, args []*Value, stdin *Value) *Value {
	name := program.program()
	in, interprets := interpreters[name]
	switch {
	case slices.Contains(shells, name):
		in = interpreter{valued: "oO"}
	case name == "deno" && len(args) > 0 && args[0].source == "eval":
		args = args[1:]
	case slices.Contains(joiners, name) || path.Ext(name) == ".bat" || path.Ext(name) == ".cmd":
		for _, arg := range args {
			if arg.templated() {
				return arg
			}
			if strings.EqualFold(arg.source, "-File") {
				return nil
			}
		}
		// With no command, they read one: all that ssh's first word names is the host.
		if stdin.templated() && (len(args) == 0 || args[len(args)-1].source == "-" || name == "ssh" && len(args) == 1) {
			return stdin
		}
		return nil
	case !interprets:
		return nil
	}
	var scripted, fromStdin bool
	var option string
	for _, arg := range args {
		follows := func(letters string) bool {
			return len(option) > 1 && option[1] != '-' && strings.ContainsAny(option[len(option)-1:], letters)
		}
		switch word := arg.source; {
		case arg.templated():
			return arg
		case word == "-" || word == "/dev/stdin" || word == "-s" && slices.Contains(shells, name):
			fromStdin = true
		case word == "--" && scripted:
			return nil
		case strings.HasPrefix(word, "-") || strings.HasPrefix(word, "+"):
			option = word
			continue
		case in.greedy && (follows(in.inline) || slices.Contains([]string{"--eval", "--print", "--command", "--expression"}, option)):
			scripted = true
		case follows(in.valued) || slices.Contains([]string{"--rcfile", "--init-file", "--require", "--import", "--loader"}, option):
		case !fromStdin: // the script or its file: the rest are its arguments
			return nil
		}
		option = ""
	}
	if !scripted && stdin.templated() {
		return stdin
	}
	return nil
}
