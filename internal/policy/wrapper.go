package policy

import "slices"

// maxGuesses bounds the work that one action can cause. Past it, the action
// could be anything.
const maxGuesses = 2000

// unwrapped returns s with the commands that its commands would run in turn.
func (s script) unwrapped() script {
	all := script{commands: slices.Clone(s.commands), reads: s.reads, writes: s.writes}
	for i := 0; i < len(all.commands); i++ {
		if len(all.commands) > len(s.commands)+maxGuesses {
			all.commands = append(all.commands, unknownCommand)
			break
		}
		all.unwrap(all.commands[i])
	}
	return all
}

// unwrap adds what c runs. It knows no program's options, and guesses widely.
func (s *script) unwrap(c command) {
	name, _ := c.program().literal()
	args := c[1:]
	switch name {
	case "env", "sudo", "doas":
		s.addScriptOption(args, 'S')
		s.addOperands(slices.DeleteFunc(slices.Clone(args), func(arg glob) bool {
			return slices.Index(arg, '=') > 0 && !arg.startsWith('-')
		}), 0)
	case "command":
		if len(args) > 0 && string(args[0]) != "-v" && string(args[0]) != "-V" {
			s.addOperands(args, 0)
		}
	case "builtin", "busybox", "caffeinate", "exec", "ionice", "ltrace", "nice", "nocorrect", "noglob", "nohup",
		"npx", "pkexec", "setsid", "stdbuf", "strace", "time", "unbuffer", "unshare":
		s.addOperands(args, 0)
	case "chroot", "chrt", "taskset", "timeout":
		s.addOperands(args, 1)
	case "flock":
		s.addScriptOption(args, 'c')
		s.addOperands(args, 1)
	case "xargs", "parallel":
		s.addOperands(append(slices.Clone(args), glob{anyText}), 0)
	case "find":
		for i, arg := range args {
			if slices.Contains([]string{"-exec", "-execdir", "-ok", "-okdir"}, string(arg)) && i+1 < len(args) {
				s.commands = append(s.commands, args[i+1:])
			}
		}
	case "su", "runuser", "script":
		s.addScriptOption(args, 'c')
	case "sh", "ash", "bash", "csh", "dash", "fish", "ksh", "mksh", "tcsh", "zsh", "source", ".":
		if !s.addScriptOption(args, 'c') && readsScriptFromPipe(args) {
			s.commands = append(s.commands, unknownCommand)
		}
	case "eval", "watch", "trap":
		for _, i := range operandStarts(args) {
			s.addScript(args[i:]...)
		}
	case "alias":
		for _, arg := range args {
			s.addScript(arg[slices.Index(arg, '=')+1:])
		}
	}
}

// addOperands adds the command that follows a wrapper's options and its own
// operands, of which it has skip.
func (s *script) addOperands(args []glob, skip int) {
	for _, i := range operandStarts(args) {
		if i+skip < len(args) {
			s.commands = append(s.commands, args[i+skip:])
		}
	}
}

// addScriptOption adds the script that follows an option such as -c or -lc, and
// reports whether there was one.
func (s *script) addScriptOption(args []glob, letter rune) bool {
	for i, arg := range args {
		if !arg.startsWith('-') {
			continue
		}
		name, value := arg, glob(nil)
		if at := slices.Index(arg, '='); at > 0 {
			name, value = arg[:at], arg[at+1:]
		}
		long := string(name) == "--command" || string(name) == "--split-string"
		if !long && (name[1:].startsWith('-') || !slices.Contains(name, letter)) {
			continue
		}
		if !long && slices.Contains(arg, ' ') {
			value = arg[slices.Index(arg, letter)+1:]
		}
		if len(value) > 0 {
			s.addScript(value)
			return true
		}
		rest := args[i+1:]
		for _, at := range operandStarts(rest) {
			s.addScript(rest[at])
		}
		return true
	}
	return false
}

// addScript adds what a shell would make of the words.
func (s *script) addScript(words ...glob) {
	var source glob
	for _, word := range words {
		source = append(append(source, word...), ' ')
	}
	text, _ := source.literal() // if it is not, the script could be anything
	inner := parseScript(text)
	s.commands = append(s.commands, inner.commands...)
	s.reads = append(s.reads, inner.reads...)
	s.writes = append(s.writes, inner.writes...)
}

// readsScriptFromPipe reports whether a shell's arguments name no script file.
func readsScriptFromPipe(args []glob) bool {
	starts := operandStarts(args)
	if len(starts) == 0 {
		return len(args) != 1 || string(args[0]) != "--version"
	}
	file := args[starts[0]]
	return string(args[0]) == "-s" || slices.Equal(file, glob{anyText}) || starred("/dev/*").covers(file)
}
